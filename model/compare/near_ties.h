#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Whether integers that differ are indices of the best of some scores, and differ only where rounding may have
/// reordered those. Both pairs must have been measured, and `scores` must be of real floats.
std::optional<Cause> findNearTie(const Comparison& comparison, const TensorPair& picks, const TensorPair& scores,
                                 const std::stop_token& stop);

/// Whether the name is that of a router of experts.
bool namesARouter(std::string_view name);

} // namespace tl
