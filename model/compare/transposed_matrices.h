#pragma once

#include "model/compare/comparison.h"

namespace tl {

// A square matrix has the same shape whether a conversion has transposed it or not. The other matrices of the model's
// blocks tell which is to be expected.

class MatrixCensus {
public:
    /// It counts nothing in a hook dump. Elsewhere the names need not look like those of weights.
    explicit MatrixCensus(const Comparison& comparison);

    void add(std::span<const TensorPair> pairs);
    /// Whether some of these are square matrices of blocks, and no other matrix has been counted.
    bool lacksEvidenceFor(std::span<const TensorPair> pairs) const;
    /// If all the other matrices are transposed, so are the square ones whose layout does not say otherwise. It warns
    /// if only some are.
    void transposeSquareOnes(Comparison& comparison) const;

private:
    bool m_counts;
    std::size_t m_transposed = 0;
    /// The names of those that are not transposed.
    std::vector<std::string> m_upright;
};

/// Steps that transpose a tensor of this shape, which holds a square matrix. One of its axes may be split into heads.
Steps stepsTransposingSquare(const Shape& shape);

/// Whether one shape is a square matrix's, and the other is the same or has one axis split into heads.
bool holdSquareMatrix(const Shape& one, const Shape& other);

/// Whether a pair with a complete layout holds a square matrix, and a sample of it agrees if B is transposed once more.
bool agreesOnceTransposed(const TensorPair& pair);

/// Whether a measured pair was expected to be transposed, and a sample of it agrees without that.
bool hasForgottenTransposition(const TensorPair& pair);

} // namespace tl
