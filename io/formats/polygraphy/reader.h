#pragma once

#include "io/base/input.h"

namespace tl::io {

bool looksLikePolygraphy(std::string_view head);

/// What `polygraphy run` saves of its inputs or outputs: JSON in which each array is a file in base64.
std::uint64_t readPolygraphy(const Input& input, Checkpoint& checkpoint);

} // namespace tl::io
