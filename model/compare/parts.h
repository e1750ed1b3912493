#pragma once

#include "model/compare/comparison.h"

namespace tl {

// The pairs that take only a part of a tensor.

/// Finds the tensors of which the pairs, all together, leave something out.
class TensorCoverage {
public:
    void add(std::span<const TensorPair> pairs);
    /// Marks and notes each pair of such a tensor. The pairs must have been added.
    void markPartialPairs(std::vector<TensorPair>& pairs) const;

private:
    /// For each side, and each tensor that some pair slices, the steps of all its pairs.
    std::array<std::map<const Tensor*, std::vector<Steps>>, 2> m_parts;
};

/// Warns of measured pairs whose common part is the first token. Ports keep the last, so that may well be a bug.
void warnOfFirstTokens(Comparison& comparison);

/// Gives a name of its own to each pair that shares its name in A with another. Such pairs must be neighbours.
void nameParts(std::vector<TensorPair>& pairs);

} // namespace tl
