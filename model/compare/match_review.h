#pragma once

#include "model/compare/match_board.h"

namespace tl {

// A second look at what the values and shapes suggest.

/// The rules whose pairs cannot be partners: they disagree in every layer, while the tensors computed after them
/// still agree. Two ports often record different steps of one shape, such as an activation before and after gating.
std::set<std::size_t> rulesOfBystanders(const MatchBoard& board);

/// Values match whichever layer they were put in. So where some layers have traded places, this turns each of their
/// matches to the tensor of the right layer, against which it will differ. Gives the names of those in A.
std::vector<std::string> keepWithinLayers(const MatchBoard& board, std::vector<Match>& matches);

/// Whether the embedding of each side has the values of the other's head. No other layer can show that.
bool swapsEmbeddingAndHead(const MatchBoard& board);

} // namespace tl
