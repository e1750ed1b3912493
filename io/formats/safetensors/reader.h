#pragma once

#include "io/base/format.h"

namespace tl::io {

bool looksLikeSafetensors(std::string_view head);

/// Also reads files that the official reader refuses, with a warning, as long as their meaning is clear.
std::uint64_t readSafetensors(const Input& input, Checkpoint& checkpoint);

inline constexpr std::array safetensorsExtensions{Extension{".safetensors"}};
inline constexpr Format safetensorsFormat{looksLikeSafetensors, readSafetensors, safetensorsExtensions};

} // namespace tl::io
