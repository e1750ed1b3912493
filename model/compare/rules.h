#pragma once

#include "model/compare/comparison.h"

namespace tl {

bool involvesHookDump(const Comparison& comparison);

/// `Weights` if most names look like parameters or optimizer state and neither side is a hook dump.
Rule defaultRule(const Comparison& comparison);

/// The same, judged by the names of either side, whatever is paired.
bool holdsWeights(const Comparison& comparison);

/// Sets `isFollowed` if most of the pairs were, and warns if only some were.
void findWhetherFollowed(Comparison& comparison);

/// What the statuses of the pairs come to, whatever was left out of them.
Verdict verdictOfPairs(const Comparison& comparison);

/// Gives measured pairs their status, and the comparison its verdict, by its rule and precision.
void judge(Comparison& comparison);

} // namespace tl
