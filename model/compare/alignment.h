#pragma once

#include "model/tensor/tensor.h"

namespace tl {

/// The orders of B's axes that give A's shape once axes of size 1 are dropped; 24 at most. Shapes that agree as they
/// are get only the empty order, and shapes that cannot agree get none.
std::vector<std::vector<std::size_t>> permutationsBetween(const Shape& a, const Shape& b);

/// `permutation` is one of those.
Tensor alignedTo(const Shape& shape, const Tensor& tensor, const std::vector<std::size_t>& permutation);

} // namespace tl
