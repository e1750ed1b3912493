#pragma once

#include "model/tensor/tensor.h"

namespace tl {

struct PlacedTensor {
    Tensor tensor;
    /// Its first index along the axis, within a block.
    std::uint64_t start = 0;
};

/// A tensor of `shape` that is made of parts which lie side by side along an axis, with zeros between them. The axis
/// may consist of several blocks, each of which holds an equal share of every part. The parts have one dtype, and do
/// not overlap. Packed dtypes come out as F32.
Tensor concatenatedTensor(const Shape& shape, std::size_t axis, std::uint64_t block, std::vector<PlacedTensor> parts);

} // namespace tl
