#pragma once

#include "model/compare/match_board.h"

namespace tl {

// A second look at the pairs that matching has made.

/// The rules whose pairs cannot be partners: they disagree in every layer, while the tensors computed after them
/// still agree. Two ports often record different steps of one shape, such as an activation before and after gating.
std::set<std::size_t> rulesOfBystanders(const MatchBoard& board);

/// The names in A of the pairs whose layers have different numbers, if most pairs have the same. Values match
/// whichever layer they were put in.
std::vector<std::string> namesPairedAcrossLayers(const MatchBoard& board);

} // namespace tl
