#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Sorts the pairs into A's recorded order, else B's, with a step each. Failing both it guesses from the names:
/// inputs and embeddings, then a step per numbered block (encoder before decoder), then the rest.
void orderPairs(Comparison& comparison);

} // namespace tl
