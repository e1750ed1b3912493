#pragma once

#include "model/compare/cause.h"
#include "model/compare/pair_profile.h"

namespace tl {

// Causes to try, the simplest first. None of these reads any data.

/// The right values in the wrong places.
std::vector<Cause> rearrangements(const AlignedPair& pair);

/// One side is the other rounded to a narrower dtype.
std::vector<Cause> roundings(const AlignedPair& pair);

/// Scales, offsets and confined damage, fitted to the profile.
std::vector<Cause> fittedExplanations(const AlignedPair& pair, const PairProfile& profile, double noise);

} // namespace tl
