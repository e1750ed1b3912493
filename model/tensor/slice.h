#pragma once

#include "model/tensor/tensor.h"
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// What a slice takes of one axis.
struct AxisSlice {
    std::uint64_t start = 0;
    std::uint64_t count = 0;
    std::int64_t step = 1;
    /// False for a plain index, which removes the axis.
    bool keepsAxis = true;

    bool operator==(const AxisSlice&) const = default;
    /// The index in the whole tensor of a position in the slice.
    std::uint64_t indexAt(std::uint64_t position) const { return start + position * static_cast<std::uint64_t>(step); }
};

/// One entry per axis.
using Slice = std::vector<AxisSlice>;

Slice wholeSlice(const Shape& shape);

/// Reads NumPy's notation, as in `0, -1, :8, ..., ::2`, with or without brackets. Throws if it does not fit.
Slice parseSlice(std::string_view text, const Shape& shape);

std::string sliceText(const Slice& slice, const Shape& shape);

/// A view of the same data. Packed dtypes come out as F32.
Tensor slicedTensor(const Tensor& tensor, const Slice& slice);

} // namespace tl
