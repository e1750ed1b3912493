#pragma once

#include "model/tensor/checkpoint.h"
#include <string>
#include <string_view>

namespace tl::io {

/// A Python string literal that holds `text` and nothing else, whatever is in it.
std::string pythonString(std::string_view text);

/// Python that loads one tensor of a checkpoint, imports included. Empty if the tensor has no data.
std::string pythonLine(const Checkpoint& checkpoint, const Tensor& tensor, const std::string& variable = "t");

} // namespace tl::io
