#pragma once

#include "model/tensor/checkpoint.h"

/// Tensors and checkpoints in memory.
namespace tl::test {

using Values = std::vector<double>;
using Names = std::vector<std::string>;

/// `values` are rounded to a real `dtype`.
Tensor makeTensor(std::string name, Shape shape, const Values& values, DType dtype = DType::F32);
Tensor tensorOfBytes(DType dtype, Shape shape, std::string bytes);
CheckpointPtr makeCheckpoint(std::vector<Tensor> tensors, bool orderIsRecorded = true);

Values valuesOf(const Tensor& tensor);
std::string denseBytesOf(const Tensor& tensor);
Names namesOf(const TensorList& tensors);

/// Standard normal values that F32 holds exactly.
Values noise(std::size_t count, unsigned seed);
/// 0, 1, 2…
Values ramp(std::size_t count);
/// NaN equals NaN.
bool sameValues(const Values& a, const Values& b);

} // namespace tl::test
