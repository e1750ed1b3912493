#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Adds pairs of the tensors that have no partner, or of parts of them, by samples of their values. What it finds in
/// one layer and step holds for the others. Each pair's note says what speaks for it.
void pairByValues(Comparison& comparison, const std::stop_token& stop);

/// What the values pair among all the matrices that are not square, even the excluded ones.
std::vector<TensorPair> pairsOfOtherMatrices(const Comparison& comparison, const std::stop_token& stop);

/// A pair that was made by shape alone is sure if its values agree once its accepted conventions are undone.
void confirmGuesses(Comparison& comparison, const std::stop_token& stop);

} // namespace tl
