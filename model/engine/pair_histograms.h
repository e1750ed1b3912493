#pragma once

#include "model/engine/engine.h"

namespace tl {

/// The values of the one pair that a report draws.
struct PairHistograms {
    std::size_t position = 0;
    /// Of A and of B, over the same bins.
    std::vector<Histogram> sides;
    /// One, of B - A.
    std::vector<Histogram> difference;
};

/// For the first divergence or near tie, or else for the pair with the largest error. Nothing if no measured pair
/// differs, or if that one holds complex values.
std::optional<PairHistograms> histogramsOfTellingPair(Engine& engine, const ComparisonPtr& comparison,
                                                      const Call& call);

} // namespace tl
