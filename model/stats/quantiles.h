#pragma once

#include "model/stats/distribution.h"

namespace tl {

/// Exact quantiles of the finite values, interpolated linearly as NumPy and PyTorch do. Empty if there is no
/// finite value. Without a census it takes two passes for 32 bits and four for 64, in constant memory.
std::vector<double> measureQuantiles(const Population& population, const Distribution& distribution,
                                     std::span<const double> fractions, const std::stop_token& stop);

} // namespace tl
