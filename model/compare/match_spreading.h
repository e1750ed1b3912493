#pragma once

#include "model/compare/match_board.h"
#include "model/layout/analogy.h"

namespace tl {

/// Puts matches on a board, each together with the same pair in the other layers and steps. After a port's first bug
/// the values no longer match, but its names still follow the pattern of the layers that agree.
class MatchSpreader {
public:
    explicit MatchSpreader(MatchBoard& board);

    /// Takes those within `limit`, the nearest first where two want the same tensor. Says whether it placed any.
    bool spread(std::vector<Match> matches, double limit);

    /// Places the pairs that a pattern gave but its layout did not fit, if they are still free. Measuring then looks
    /// for a layout, or reports that their shapes differ.
    void placeMisfits();

private:
    /// The layout of a match for two other tensors, which may be wider or narrower. Nothing if it does not fit.
    std::optional<Match> carriedOver(const Match& match, std::size_t a, std::size_t b) const;
    std::vector<Match> withoutRivals(std::vector<Match> matches) const;

    MatchBoard& m_board;
    AnalogyFinder m_finder;
    std::size_t m_rules = 0;
    std::vector<PlacedMatch> m_misfits;
};

} // namespace tl
