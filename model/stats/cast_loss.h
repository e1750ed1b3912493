#pragma once

#include "model/stats/distribution.h"
#include <span>

namespace tl {

/// The finite values that a cast to a narrower float dtype would ruin.
struct CastLoss {
    DType dtype = DType::Unknown;
    /// They round to beyond the dtype's largest value.
    std::uint64_t overflows = 0;
    /// They are not zero, and round to it.
    std::uint64_t flushes = 0;
};

/// Without a census, it takes one more pass for all the targets together.
std::vector<CastLoss> measureCastLoss(const Population& population, const Distribution& distribution,
                                      std::span<const DType> targets, const std::stop_token& stop);

} // namespace tl
