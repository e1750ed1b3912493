#pragma once

#include "model/compare/match_spreading.h"

namespace tl {

// Partners for the tensors that their own values do not match.

/// By shape alone: what is left of fused tensors, then tensors at the same place in the run, then any of one shape.
void matchByShape(MatchBoard& board, MatchSpreader& spreader);

/// Whether a simple change, such as a scale or an interleave, turns one side of a match into the other.
bool differsByConvention(const MatchBoard& board, const Match& match);

} // namespace tl
