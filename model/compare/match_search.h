#pragma once

#include "model/compare/match_board.h"

namespace tl {

/// How the values of two tensors may be related.
enum class Kinship : std::uint8_t {
    /// They have as many values, in the same or in another order.
    Whole,
    /// One is a stretch of an axis of the other, as q is of a fused tensor.
    Stretch,
    /// One is the same stretch of each block of an axis, as when q, k and v alternate head by head.
    StretchOfBlocks,
    /// They have a part in common that takes two cuts, or a cut and a reshape.
    CommonPart
};

/// Finds the free tensors of a board whose samples are near. A layout is tried on a few tensors of two shapes, and
/// on all of them only if it works there, so the cost grows with the number of tensors and not with its square.
class MatchSearch {
public:
    explicit MatchSearch(const MatchBoard& board);

    /// Those within `limit`. Tensors that hold one value throughout are left out.
    std::vector<Match> find(Kinship kinship, double limit);
    /// The whole tensors of one shape that hold the same value throughout, taken in order.
    std::vector<Match> findConstants() const;
    /// Whether there were too many shapes to try every layout between them.
    bool hasGivenUp() const { return m_hasGivenUp; }

private:
    using Positions = std::vector<std::size_t>;
    using ShapeGroups = std::map<Shape, Positions>;

    /// A layout between all the tensors of two shapes.
    struct Trial {
        std::array<const Positions*, 2> groups;
        /// What becomes the layout of a match.
        Layout parts;
        /// With the steps that put the values in the same order.
        Layout whole;
    };

    void addWholeTrials(const std::array<ShapeGroups, 2>& free, std::vector<Trial>& trials);
    void addStretchTrials(std::size_t side, const ShapeGroups& large, const ShapeGroups& small, Kinship kinship,
                          double limit, std::vector<Trial>& trials);
    void addCommonPartTrials(const std::array<ShapeGroups, 2>& free, std::vector<Trial>& trials);
    /// False once the effort is spent.
    bool add(Trial trial, std::vector<Trial>& trials);
    bool worksOnAFew(const Trial& trial, double limit) const;
    /// Takes the tensors that have no use as samples out of the groups. `read` keeps the samples that are not the
    /// board's.
    std::array<std::vector<const ValueSample*>, 2> samplesOf(std::array<Positions, 2>& groups, const Trial& trial,
                                                             std::array<std::vector<ValueSample>, 2>& read) const;
    std::vector<Match> matchesOf(std::array<Positions, 2> groups, const Trial& trial, double limit) const;
    std::vector<Match> findInSameOrder(const std::array<ShapeGroups, 2>& free, double limit) const;

    const MatchBoard& m_board;
    /// In trials, for all searches together.
    std::size_t m_effortLeft;
    bool m_hasGivenUp = false;
};

/// The length of the stretch of an axis of `large` that has the values of `small`, if their shapes allow one.
std::optional<std::uint64_t> stretchLength(const Shape& large, std::size_t axis, const Shape& small);

/// It counts the axis from the end, so that one rule fits with or without a batch. The rows of a matrix are axis 0.
SliceStep sliceTaking(const Shape& shape, const AxisPart& part);

} // namespace tl
