#pragma once

#include "model/tensor/tensor.h"

namespace tl::io {

/// The parts of a sparse tensor in any of PyTorch's layouts.
struct SparseParts {
    enum class Layout : std::uint8_t { Coo, Csr, Csc, Bsr, Bsc };

    Layout layout = Layout::Coo;
    Shape shape;
    /// Where each row's or column's values start. COO has none.
    Tensor compressedIndices;
    Tensor indices;
    Tensor values;
};

/// The dense values. Indices are read, and checked, only when the values are.
Tensor densified(const SparseParts& parts);

} // namespace tl::io
