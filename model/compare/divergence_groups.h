#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Divergences that are likely one bug, as a wrong activation in every layer is.
struct DivergenceGroup {
    /// Positions in `pairs`, in order.
    std::vector<std::size_t> members;
};

/// Each of the comparison's divergences is in one group. The groups are ranked as their earliest members are.
std::vector<DivergenceGroup> groupDivergences(const Comparison& comparison);

/// "layers.0.act and 11 more"
std::string nameOfGroup(const Comparison& comparison, const DivergenceGroup& group);

} // namespace tl
