#pragma once

#include "model/tensor/tensor.h"

#include <optional>

namespace tl {

/// The rows and columns of a matrix, or of one of its tiles.
struct MatrixSize {
    std::uint64_t rows = 1;
    std::uint64_t columns = 1;

    auto operator<=>(const MatrixSize&) const = default;
    std::uint64_t count() const { return rows * columns; }
    /// How many tiles lie along each axis. Those at the edges may be partial.
    MatrixSize inTilesOf(MatrixSize tile) const;
};

/// How codes become values: `(code - zero point) * scale + bias`. The codes are taken as a stack of matrices in
/// row-major order, and each tile of a matrix has a scale of its own.
struct Scaling {
    MatrixSize matrix;
    MatrixSize tile;
    /// In row-major order, one for each tile. The zero points and the biases are as many.
    Tensor scales;
    std::optional<Tensor> zeroPoints;
    std::optional<Tensor> biases;
    /// For a single matrix whose rows, or columns, belong to groups in any order: the group of each. The tile then says
    /// nothing of that axis. Reading throws if a group has no scales.
    std::optional<Tensor> groupOfRow;
    std::optional<Tensor> groupOfColumn;
};

/// The F32 values, in the shape of the codes. The scales are read along with the codes, so memory stays small.
Tensor scaledTensor(const Tensor& codes, Scaling scaling);

} // namespace tl
