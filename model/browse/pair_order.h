#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Counts the pairs, then the tensors only in A, then those only in B, and gives the row of each in one list: the pairs
/// in order, with every other tensor beside the pair that is its neighbour in its own file.
std::vector<int> rowsInExecutionOrder(const Comparison& paired);

/// Where the model was run again, as in each step of generation: the position of the first pair of every run. Empty
/// unless a good part of the modules were called more than once (`#2`, `#3`…).
std::vector<std::size_t> stepStarts(const Comparison& paired);

} // namespace tl
