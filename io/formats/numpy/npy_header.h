#pragma once

#include "io/formats/ndarray/array.h"

namespace tl::io {

/// Parses the Python dict literal at the start of a .npy file.
ArrayLayout parseNpyHeader(std::string_view text);

} // namespace tl::io
