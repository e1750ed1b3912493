#pragma once

#include "model/compare/match_board.h"

namespace tl {

// Partners that follow from those of related tensors.

/// A module's bias goes where its weight has gone. A fresh model's biases are all zero.
void matchSiblings(MatchBoard& board);

/// A tensor with the values of one that has a partner gets the same partner, as a tied head does.
void matchCopies(MatchBoard& board);

} // namespace tl
