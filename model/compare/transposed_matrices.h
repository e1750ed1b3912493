#pragma once

#include "model/compare/comparison.h"

namespace tl {

// A square matrix has the same shape whether a conversion has transposed it or not. The other matrices of the model's
// blocks tell which is to be expected.

class MatrixCensus {
public:
    /// It counts nothing unless the comparison is of weights.
    explicit MatrixCensus(const Comparison& comparison);

    void add(std::span<const TensorPair> pairs);
    /// If all the other matrices are transposed, so are the square ones whose layout does not say otherwise. It warns
    /// if only some are.
    void transposeSquareOnes(Comparison& comparison) const;

private:
    bool m_counts;
    std::size_t m_transposed = 0;
    /// The names of those that are not transposed.
    std::vector<std::string> m_upright;
};

/// Whether the pair is of square matrices, laid out by transposing B, and a sample of them agrees without that.
bool mayHaveForgottenTransposition(const TensorPair& pair, const std::stop_token& stop);

/// Whether the cause only undoes the transposition in the layout of such a pair.
bool isForgottenTransposition(const TensorPair& pair, const Cause& cause);

} // namespace tl
