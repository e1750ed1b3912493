#pragma once

#include "model/tensor/dtype.h"

#include <span>

namespace tl {

/// The value of every bit pattern of a narrow dtype. All of them fit a float exactly.
std::span<const float> patternValues(DType dtype);

/// Decodes aligned, native elements. A complex element fills two doubles.
void decode(DType dtype, const void* elements, std::size_t count, double* out);

/// The nearest value of a float dtype, ties to even. Too large a value gives what PyTorch's cast gives.
double roundTo(DType dtype, double value);

/// Stores `roundTo(dtype, value)` as one element of a float dtype.
void encodeFloat(DType dtype, double value, std::byte* element);

} // namespace tl
