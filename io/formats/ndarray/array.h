#pragma once

#include "model/tensor/tensor.h"

namespace tl::io {

/// How a NumPy array is laid out.
struct ArrayLayout {
    /// Byte order, kind and size: `<f4`.
    std::string descr;
    bool fortranOrder = false;
    Shape shape;
    /// If not empty, the array is the stored one transposed to these axes.
    Shape axisOrder;

    bool holdsObjects() const { return descr.find('O') <= 1; }
    bool holdsText() const { return descr.find_first_of("US") <= 1; }
};

/// `Unknown` unless it is a number.
DType dtypeOfDescr(std::string_view descr);

/// The array whose data starts at `offset`. One of records has an unknown dtype and no values.
Tensor arrayTensor(const ArrayLayout& layout, SourcePtr data, std::uint64_t offset);

/// `f4`; empty if NumPy lacks the dtype.
std::string_view numpyCodeOf(DType dtype);

} // namespace tl::io
