#pragma once

#include "io/base/format.h"

namespace tl::io {

bool looksLikeGguf(std::string_view head);

/// Reads one file, which may be a part of a split model.
std::uint64_t readGguf(const Input& input, Checkpoint& checkpoint);

inline constexpr std::array ggufExtensions{Extension{".gguf"}};
inline constexpr Format ggufFormat{looksLikeGguf, readGguf, ggufExtensions};

} // namespace tl::io
