#include "model/compare/match_guessing.h"

#include "model/compare/alignment.h"
#include "model/compare/match_search.h"
#include "model/layout/assembly.h"
#include "model/reduce/cpu_reducer.h"
#include "model/tensor/rearrange.h"
#include <algorithm>

namespace tl {
namespace {

/// A match of a whole tensor of one side with a part of a tensor of the other.
Match matchWithPart(const MatchBoard& board, std::size_t side, std::size_t large, const AxisPart& part,
                    std::size_t small)
{
    Match match;
    match.at[side] = large;
    match.at[1 - side] = small;
    match.layout.stepsOf(side) = {sliceTaking(board.tensor(side, large).shape, part)};
    return match;
}

/// The first stretch of a fused tensor that has no partner, if other stretches have.
std::optional<AxisPart> firstHoleIn(const Shape& shape, const std::vector<Steps>& claims)
{
    std::set<AxisPart> parts;
    for (const Steps& claim : claims) {
        const std::optional<AxisPart> part = firstPartOf(shape, claim);
        if (!part)
            return std::nullopt;
        parts.insert(*part);
    }
    if (parts.empty())
        return std::nullopt;
    AxisPart hole{parts.begin()->axis, 0, 0, parts.begin()->block};
    auto next = parts.begin();
    for (; next != parts.end() && next->start <= hole.start; ++next)
        hole.start = std::max(hole.start, next->stop());
    hole.count = std::max(next == parts.end() ? hole.block : next->start, hole.start) - hole.start;
    return hole.count == 0 ? std::nullopt : std::optional(hole);
}

/// Padding adds less than there was, and little unless it rounds the last axis up.
bool onlyPadsOrKeepsLastToken(const Layout& layout, const Shape& a, const Shape& b)
{
    const auto [narrow, wide] = std::minmax(a.back(), b.back());
    const auto isUsual = [&, width = static_cast<std::int64_t>(narrow)](const LayoutStep& step) {
        return std::holds_alternative<ReshapeStep>(step) || step == LayoutStep(SliceStep{-1, 0, width}) ||
               step == LayoutStep(SliceStep{-2, -1});
    };
    return narrow > 1 && wide - narrow < (wide % 8 == 0 ? narrow : narrow / 2) &&
           std::ranges::all_of(followedBy(layout.a, layout.b), isUsual);
}

class ShapeGuesser {
public:
    ShapeGuesser(MatchBoard& board, MatchSpreader& spreader) : m_board(board), m_spreader(spreader) {}

    void fillHoles()
    {
        for (std::size_t i = 0; i < m_board.placed().size(); ++i)
            fillHolesBeside(i);
    }

    /// Gives each tensor of A one of those of B that were computed between the partners of its neighbours.
    void walkTheRun(bool takesCommonParts)
    {
        std::map<std::size_t, std::size_t> partnerOf;
        for (std::size_t a = 0, known = 0; a < m_board.size(0); ++a) {
            throwIfStopped(m_board.stop());
            for (; known < m_board.placed().size(); ++known)
                partnerOf.emplace(m_board.placed()[known].match.at[0], m_board.placed()[known].match.at[1]);
            if (!isCandidate(0, a))
                continue;
            const auto next = partnerOf.lower_bound(a);
            const std::size_t before = next == partnerOf.begin() ? 0 : std::prev(next)->second;
            const std::size_t after = next == partnerOf.end() ? m_board.size(1) : next->second;
            constexpr std::size_t mostLookedAt = 64;
            const auto [first, last] = std::minmax(before, after);
            std::vector<Match> options;
            for (std::size_t b = first; b < std::min(last, first + mostLookedAt); ++b) {
                if (isCandidate(1, b) && takesCommonParts)
                    addCommonPart(a, b, options);
                else if (isCandidate(1, b))
                    addOptions(a, b, options);
            }
            if (takeBestOf(options) && !takesCommonParts && !m_board.placed().back().match.layout.isEmpty())
                fillHolesBeside(m_board.placed().size() - 1);
        }
    }

    /// In a run, tensors of one shape that lie far apart are partners only if there is nothing else to choose.
    void takeInOrder()
    {
        std::map<Shape, std::array<std::vector<std::size_t>, 2>> alike;
        for (const std::size_t side : {0, 1}) {
            for (const auto& [shape, positions] : m_board.freeByShape(side))
                std::ranges::copy(positions, std::back_inserter(alike[withoutUnitAxes(shape)][side]));
        }
        std::vector<Match> matches;
        for (const auto& [shape, sides] : alike) {
            if (m_board.isInRunOrder() && sides[0].size() != sides[1].size())
                continue;
            for (std::size_t i = 0; i < std::min(sides[0].size(), sides[1].size()); ++i)
                matches.push_back({{sides[0][i], sides[1][i]}});
        }
        m_spreader.spread(matches, HUGE_VAL);
    }

private:
    bool isCandidate(std::size_t side, std::size_t position) const
    {
        return m_board.isFree(side, position) && m_board.sample(side, position) != nullptr;
    }

    /// The first, unless a convention explains another. Explaining reads both tensors, so only a few get it.
    bool takeBestOf(const std::vector<Match>& options)
    {
        constexpr std::size_t mostTried = 6;
        if (options.empty())
            return false;
        for (std::size_t i = 0;
             options.size() > 1 && i < std::min(options.size(), mostTried) && m_explanationsLeft != 0; ++i) {
            --m_explanationsLeft;
            if (differsByConvention(m_board, options[i]))
                return m_spreader.spread({options[i]}, HUGE_VAL);
        }
        return m_spreader.spread({options.front()}, HUGE_VAL);
    }

    void fillHolesBeside(std::size_t placed)
    {
        const Match known = m_board.placed()[placed].match;
        for (const std::size_t side : {0, 1}) {
            while (!known.layout.stepsOf(side).empty() &&
                   takeBestOf(optionsForHole(side, known.at[side], known.at[1 - side])))
                throwIfStopped(m_board.stop());
        }
    }

    /// The free tensors near one of a fused tensor's parts that fill its hole, alone or with one other.
    std::vector<Match> optionsForHole(std::size_t side, std::size_t large, std::size_t sibling) const
    {
        const Shape& shape = m_board.tensor(side, large).shape;
        const std::optional<AxisPart> hole = firstHoleIn(shape, m_board.claims(side, large));
        if (!hole)
            return {};
        const auto ofHole = m_board.sampleThrough(side, large, {sliceTaking(shape, *hole)});
        if (m_board.isInRunOrder() && (!ofHole || ofHole->isConstant()))
            return {}; // It is padding.
        constexpr std::size_t reach = 6;
        const std::uint64_t blocks = shape[hole->axis] / hole->block;
        std::vector<std::pair<std::size_t, std::uint64_t>> fitting;
        for (std::size_t i = sibling - std::min(sibling, reach);
             i < std::min(sibling + reach + 1, m_board.size(1 - side)); ++i) {
            const auto length = stretchLength(shape, hole->axis, m_board.tensor(1 - side, i).shape);
            if (length && *length % blocks == 0 && isCandidate(1 - side, i))
                fitting.emplace_back(i, *length / blocks);
        }
        // The other parts are computed just before or after the known one, and are named much like it.
        const std::string& name = m_board.tensor(1 - side, sibling).name;
        std::ranges::stable_sort(fitting, std::greater<>(), [&](const auto& entry) {
            const std::string& other = m_board.tensor(1 - side, entry.first).name;
            return std::ranges::mismatch(name, other).in1 - name.begin();
        });
        std::vector<Match> options;
        for (const auto& [small, length] : fitting) {
            const auto fillsTheRest = [&, &own = small, &ownLength = length](const auto& other) {
                return other.first != own && other.second + ownLength == hole->count;
            };
            if (length != hole->count && std::ranges::none_of(fitting, fillsTheRest))
                continue;
            for (const std::uint64_t start : std::set{hole->start, hole->stop() - length})
                options.push_back(matchWithPart(m_board, side, large, {hole->axis, start, length, hole->block}, small));
        }
        return options;
    }

    void addOptions(std::size_t a, std::size_t b, std::vector<Match>& options) const
    {
        const Tensor& ofA = m_board.tensor(0, a);
        const Tensor& ofB = m_board.tensor(1, b);
        if (isInteger(ofA.dtype) != isInteger(ofB.dtype))
            return;
        if (ofA.shape == ofB.shape || (!m_board.wantsSameShapes() && alignsPlainly(ofA.shape, ofB.shape)))
            return options.push_back({{a, b}});
        for (const std::size_t side : {1, 0}) {
            const std::size_t large = side == 0 ? a : b;
            const std::size_t small = side == 0 ? b : a;
            if (const auto part = m_board.wantsSameShapes() ? std::nullopt : firstOfFusedParts(side, large, small))
                options.push_back(matchWithPart(m_board, side, large, *part, small));
        }
    }

    /// For logits, which ports pad and cut. Left without a partner, a bug in them would pass.
    void addCommonPart(std::size_t a, std::size_t b, std::vector<Match>& options) const
    {
        const Tensor& ofA = m_board.tensor(0, a);
        const Tensor& ofB = m_board.tensor(1, b);
        if (m_board.wantsSameShapes() || !isFloat(ofA.dtype) || !isFloat(ofB.dtype))
            return;
        std::optional<Match> best;
        for (const Layout& layout : commonParts(ofA.shape, ofB.shape)) {
            if (!onlyPadsOrKeepsLastToken(layout, ofA.shape, ofB.shape))
                continue;
            const auto sampleA = m_board.sampleThrough(0, a, layout.a);
            const auto sampleB = m_board.sampleThrough(1, b, layout.b);
            const Match match{{a, b}, layout, sampleA && sampleB ? distanceBetween(*sampleA, *sampleB) : HUGE_VAL};
            if (!best || match.distance < best->distance)
                best = match;
        }
        if (best)
            options.insert(best->distance == HUGE_VAL ? options.end() : options.begin(), *best);
    }

    /// The part of `large` that `small` is, if that and the next one or two tensors are together as wide.
    std::optional<AxisPart> firstOfFusedParts(std::size_t side, std::size_t large, std::size_t small) const
    {
        constexpr std::size_t mostFused = 3;
        const Shape& shape = m_board.tensor(side, large).shape;
        std::optional<AxisPart> first;
        std::uint64_t total = 0;
        for (std::size_t i = small; !shape.empty() && i < std::min(small + mostFused, m_board.size(1 - side)); ++i) {
            const auto length = stretchLength(shape, shape.size() - 1, m_board.tensor(1 - side, i).shape);
            if (!length || !isCandidate(1 - side, i))
                return std::nullopt;
            first = first.value_or(AxisPart{shape.size() - 1, 0, *length, shape.back()});
            total += *length;
            if (total == shape.back())
                return first;
        }
        return std::nullopt;
    }

    MatchBoard& m_board;
    MatchSpreader& m_spreader;
    std::size_t m_explanationsLeft = 64;
};

} // namespace

bool differsByConvention(const MatchBoard& board, const Match& match)
try {
    CpuReducer reducer;
    return std::ranges::any_of(board.alignmentsOf(match), [&](const AlignedPair& sides) {
        const PairMetrics metrics = measurePair(sides, reducer, board.stop());
        const std::optional<Cause> cause = findCause(sides, metrics, roundingDistance, reducer, board.stop());
        return cause && !cause->convention.empty();
    });
} catch (const Error&) {
    return false; // Measuring reports it, if the two become a pair.
}

void matchByShape(MatchBoard& board, MatchSpreader& spreader)
{
    ShapeGuesser guesser(board, spreader);
    guesser.fillHoles();
    if (board.isInRunOrder()) {
        guesser.walkTheRun(false);
        guesser.walkTheRun(true);
    }
    guesser.takeInOrder();
}

} // namespace tl
