#pragma once

#include "io/base/format.h"

namespace tl::io {

bool looksLikePolygraphy(std::string_view head);

/// What `polygraphy run` saves of its inputs or outputs: JSON in which each array is a file in base64.
std::uint64_t readPolygraphy(const Input& input, Checkpoint& checkpoint);

inline constexpr std::array polygraphyExtensions{Extension{".json", Extension::Promise::Nothing}};
inline constexpr Format polygraphyFormat{looksLikePolygraphy, readPolygraphy, polygraphyExtensions};

} // namespace tl::io
