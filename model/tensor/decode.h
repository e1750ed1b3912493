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

void roundAll(DType dtype, std::span<double> values);

/// Stores `roundTo` of each value as aligned elements of a float dtype.
void encode(DType dtype, std::span<const double> values, std::byte* elements);

} // namespace tl
