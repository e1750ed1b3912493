#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Few rules that make these pairs of a comparison, with their layouts, and no other pair.
std::vector<LayoutRule> layoutRulesOf(const Comparison& comparison, std::span<const TensorPair> pairs);

/// Options that give the same result as a judged comparison's own, with all that it has found spelled out. They also
/// let an export lay A out like B without B.
CompareOptions optionsAsFound(const Comparison& judged);

} // namespace tl
