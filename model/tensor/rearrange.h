#pragma once

#include "model/tensor/tensor.h"
#include <functional>
#include <span>

namespace tl {

// Views of a tensor's data in another order or form. None reads anything until it is read itself. Each keeps the
// name and gets an id of its own, and all throw if the tensor's values are unavailable.

/// With its strides spelled out, ready to be changed. Packed dtypes, which cannot have any, come out as F32.
Tensor stridedView(const Tensor& tensor);

/// Axis `i` of the result is axis `order[i]` of the tensor.
Tensor permutedTensor(const Tensor& tensor, std::span<const std::size_t> order);

/// The same values in row-major order under a shape of as many elements.
Tensor reshapedTensor(const Tensor& tensor, const Shape& shape);

Shape withoutUnitAxes(Shape shape);

Tensor reversedTensor(const Tensor& tensor, std::size_t axis);

/// Turns decoded values into as many results, in place. `second` is null if there is one input.
using Formula = std::function<void(std::span<double> first, const double* second)>;

/// F64 values worked out element by element from one real tensor, or from two with as many elements.
Tensor formulaTensor(const Tensor& first, const Tensor* second, Formula formula);

/// The magnitudes of a complex tensor; any other as it is.
Tensor realTensor(const Tensor& tensor);

} // namespace tl
