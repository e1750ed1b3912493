#include "model/compare/match_board.h"

#include "model/compare/alignment.h"
#include "model/compare/rules.h"
#include "model/layout/assembly.h"
#include "model/runtime/scheduler.h"
#include <algorithm>

namespace tl {

MatchBoard::BoardSide MatchBoard::makeSide(const Comparison& comparison, std::size_t side)
{
    TensorList tensors = side == 0 ? comparison.onlyA : comparison.onlyB;
    for (const TensorPair& pair : comparison.pairs)
        tensors.push_back(side == 0 ? pair.a : pair.b);
    // A checkpoint keeps its tensors in one array, so their addresses are in its order.
    std::ranges::sort(tensors);
    tensors.erase(std::ranges::unique(tensors).begin(), tensors.end());
    std::vector<std::string_view> names;
    for (const Tensor* tensor : tensors)
        names.emplace_back(tensor->name);
    return {tensors, NameIndex(names), std::vector<std::vector<Steps>>(tensors.size()),
            std::vector<std::optional<ValueSample>>(tensors.size())};
}

MatchBoard::MatchBoard(const Comparison& comparison, const std::stop_token& stop)
    : m_sides{makeSide(comparison, 0), makeSide(comparison, 1)},
      m_stop(stop),
      m_isInRunOrder(comparison.a->orderIsRecorded && comparison.b->orderIsRecorded && !holdsWeights(comparison)),
      m_wantsSameShapes(comparison.options.sameShapes)
{
    const auto positionOf = [&](std::size_t side, const Tensor* tensor) -> std::size_t {
        return std::ranges::lower_bound(m_sides[side].tensors, tensor) - m_sides[side].tensors.begin();
    };
    for (const TensorPair& pair : comparison.pairs) {
        // A tensor that only stands in for a dropped name still needs a partner of its own.
        if (pair.droppedNameA.empty() && pair.droppedNameB.empty()) {
            place({{{positionOf(0, pair.a), positionOf(1, pair.b)}, pair.layout}});
        } else if (pair.droppedNameA.empty() || pair.droppedNameB.empty()) {
            const std::size_t side = pair.droppedNameA.empty() ? 0 : 1;
            m_sides[side].claims[positionOf(side, side == 0 ? pair.a : pair.b)].push_back(pair.layout.stepsOf(side));
        }
    }
    for (const std::size_t side : {0, 1}) {
        const TensorList& unpaired = side == 0 ? comparison.onlyA : comparison.onlyB;
        for (std::size_t i = 0; i < size(side); ++i) {
            if (claims(side, i).empty() && !std::ranges::binary_search(unpaired, &tensor(side, i)))
                m_sides[side].claims[i].emplace_back();
        }
        sampleFreeTensors(m_sides[side]);
    }
}

void MatchBoard::sampleFreeTensors(BoardSide& side)
{
    std::vector<std::optional<Error>> errors(side.tensors.size());
    parallelFor(side.tensors.size(), m_stop, [&](std::uint64_t i) {
        try {
            if (side.tensors[i]->unavailable.empty() && std::ranges::all_of(side.claims[i], hasStep<SliceStep>))
                side.samples[i] = sampleOf(*side.tensors[i]);
        } catch (const Error& error) {
            errors[i] = error;
        }
    });
    for (const std::optional<Error>& error : errors) {
        if (error)
            m_errors.push_back(*error);
    }
}

const std::vector<Steps>& MatchBoard::claims(std::size_t side, std::size_t position) const
{
    return m_sides[side].claims[position];
}

bool MatchBoard::isFree(std::size_t side, std::size_t position, const Steps& steps) const
{
    return std::ranges::all_of(claims(side, position), [&](const Steps& claim) {
        return takeDifferentParts(tensor(side, position).shape, claim, steps);
    });
}

bool MatchBoard::isFree(const Match& match) const
{
    return isFree(0, match.at[0], match.layout.a) && isFree(1, match.at[1], match.layout.b);
}

std::map<Shape, std::vector<std::size_t>> MatchBoard::byShape(std::size_t side, bool takesPartlyPaired) const
{
    std::map<Shape, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < size(side); ++i) {
        const Tensor& each = tensor(side, i);
        if (sample(side, i) != nullptr &&
            (claims(side, i).empty() ||
             (takesPartlyPaired && coveredElements(each.shape, claims(side, i)) != each.elementCount())))
            groups[each.shape].push_back(i);
    }
    // The order of the names says little, but that of the layers is the same on both sides.
    const auto layerOf = [&](std::size_t position) {
        const std::vector<NameNumber>& numbers = names(side)[position].numbers;
        return m_isInRunOrder || numbers.empty() ? INT64_MAX : numbers.front().value;
    };
    for (auto& [shape, positions] : groups)
        std::ranges::stable_sort(positions, {}, layerOf);
    return groups;
}

std::map<Shape, std::vector<std::size_t>> MatchBoard::freeByShape(std::size_t side) const
{
    return byShape(side, false);
}

std::map<Shape, std::vector<std::size_t>> MatchBoard::unfinishedByShape(std::size_t side) const
{
    return byShape(side, true);
}

const ValueSample* MatchBoard::sample(std::size_t side, std::size_t position) const
{
    const std::optional<ValueSample>& sample = m_sides[side].samples[position];
    return sample ? &*sample : nullptr;
}

std::optional<ValueSample> MatchBoard::sampleThrough(std::size_t side, std::size_t position, const Steps& steps) const
try {
    return sampleOf(laidOut(tensor(side, position), steps));
} catch (const Error&) {
    return std::nullopt; // It then stays without a partner, or is found unreadable when its pair is measured.
}

std::vector<AlignedPair> MatchBoard::alignmentsOf(const Match& match) const
{
    TensorPair pair{.a = &tensor(0, match.at[0]), .b = &tensor(1, match.at[1])};
    std::vector<AlignedPair> alignments;
    if (!pair.a->unavailable.empty() || !pair.b->unavailable.empty())
        return alignments;
    for (const Steps& steps : waysToAlign(shapeAfter(pair.a->shape, match.layout.a).value(),
                                          shapeAfter(pair.b->shape, match.layout.b).value())) {
        pair.layout = {match.layout.a, followedBy(match.layout.b, steps)};
        alignments.push_back(laidOutSides(pair));
    }
    return alignments;
}

void MatchBoard::place(PlacedMatch placed)
{
    const Match& match = placed.match;
    for (const std::size_t side : {0, 1})
        m_sides[side].claims[match.at[side]].push_back(match.layout.stepsOf(side));
    m_partners.emplace(match.at[0], match.at[1]);
    m_placed.push_back(std::move(placed));
}

} // namespace tl
