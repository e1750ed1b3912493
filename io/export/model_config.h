#pragma once

#include "model/tensor/dtype.h"

#include <string>

namespace tl::io {

/// The text of a `config.json` for weights that are exported under the standard names, and perhaps cast or dequantized.
/// It comes back untouched if nothing in it has to change. Throws if it has to, and is not a JSON object.
std::string updatedConfig(const std::string& text, std::optional<DType> castTo, bool isDequantized = false);

} // namespace tl::io
