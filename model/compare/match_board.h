#pragma once

#include "model/compare/comparison.h"
#include "model/compare/value_sample.h"
#include "model/layout/numbered_names.h"

namespace tl {

/// Two tensors that could be partners.
struct Match {
    /// Positions on the board, in A and in B.
    std::array<std::size_t, 2> at{};
    /// Only what takes parts of them. The order of the axes is left to measuring.
    Layout layout;
    /// Between their samples; infinity if the values do not speak for it.
    double distance = HUGE_VAL;
    /// Other tensors have the same values.
    bool isTied = false;
    /// B has these values in another layer, and `distance` is to that.
    bool isMisplaced = false;
};

struct PlacedMatch {
    Match match;
    /// Says how it was found. Empty for a pair that the names made.
    std::string note;
    Certainty certainty = Certainty::Sure;
    /// The same for all the pairs that one rule of names gave, and otherwise 0.
    std::size_t rule = 0;
    /// The side whose tensor only shares the partner of one with the same values, if either does.
    std::optional<std::size_t> sideOfCopy;
};

/// The tensors of both sides while they are matched by their values, and which parts of them have a partner so far.
class MatchBoard {
public:
    /// Reads a sample of each tensor that has no partner.
    MatchBoard(const Comparison& comparison, const std::stop_token& stop);

    const Tensor& tensor(std::size_t side, std::size_t position) const { return *m_sides[side].tensors[position]; }
    std::size_t size(std::size_t side) const { return m_sides[side].tensors.size(); }
    const NameIndex& names(std::size_t side) const { return m_sides[side].names; }
    /// Whether the tensors are activations, and stand on both sides in the order in which they were computed.
    bool isInRunOrder() const { return m_isInRunOrder; }
    /// Whether a shape must be the same on both sides.
    bool wantsSameShapes() const { return m_wantsSameShapes; }
    const std::stop_token& stop() const { return m_stop; }

    /// The steps of each pair that the tensor is in.
    const std::vector<Steps>& claims(std::size_t side, std::size_t position) const;
    /// Whether the part that the steps take has no partner.
    bool isFree(std::size_t side, std::size_t position, const Steps& steps = {}) const;
    bool isFree(const Match& match) const;
    /// The readable tensors without any partner, by shape, in the order in which to take those that are alike.
    std::map<Shape, std::vector<std::size_t>> freeByShape(std::size_t side) const;
    /// The same, with those of which a part may still be free.
    std::map<Shape, std::vector<std::size_t>> unfinishedByShape(std::size_t side) const;

    /// Of a whole tensor that had no partner at the start. Null if it cannot be read.
    const ValueSample* sample(std::size_t side, std::size_t position) const;
    /// Nothing if the tensor cannot be read.
    std::optional<ValueSample> sampleThrough(std::size_t side, std::size_t position, const Steps& steps) const;
    /// The sides of a match in one shape, for each order of axes that their shapes suggest.
    std::vector<AlignedPair> alignmentsOf(const Match& match) const;

    void place(PlacedMatch placed);
    const std::vector<PlacedMatch>& placed() const { return m_placed; }
    bool arePartners(std::size_t a, std::size_t b) const { return m_partners.contains({a, b}); }
    /// One for each tensor that could not be sampled.
    const std::vector<Error>& errors() const { return m_errors; }

private:
    struct BoardSide {
        /// In the file's order.
        TensorList tensors;
        NameIndex names;
        std::vector<std::vector<Steps>> claims;
        std::vector<std::optional<ValueSample>> samples;
    };

    static BoardSide makeSide(const Comparison& comparison, std::size_t side);
    void sampleFreeTensors(BoardSide& side);
    std::map<Shape, std::vector<std::size_t>> byShape(std::size_t side, bool takesPartlyPaired) const;

    std::array<BoardSide, 2> m_sides;
    std::stop_token m_stop;
    bool m_isInRunOrder;
    bool m_wantsSameShapes;
    std::vector<PlacedMatch> m_placed;
    std::set<std::pair<std::size_t, std::size_t>> m_partners;
    std::vector<Error> m_errors;
};

} // namespace tl
