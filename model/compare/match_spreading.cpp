#include "model/compare/match_spreading.h"

#include "model/core/display.h"
#include "model/layout/assembly.h"
#include <algorithm>

namespace tl {
namespace {

/// For each side, the matches that each tensor is in.
class MatchesByTensor {
public:
    explicit MatchesByTensor(const MatchBoard& board) : m_board(board) {}

    void add(const Match& match)
    {
        for (const std::size_t side : {0, 1})
            m_matches[side].emplace(match.at[side], match);
    }

    /// Those that want some of the same values.
    std::vector<const Match*> rivalsOf(const Match& match) const
    {
        std::vector<const Match*> rivals;
        for (const std::size_t side : {0, 1}) {
            const Shape& shape = m_board.tensor(side, match.at[side]).shape;
            const auto [first, last] = m_matches[side].equal_range(match.at[side]);
            for (auto other = first; other != last; ++other) {
                if (!takeDifferentParts(shape, other->second.layout.stepsOf(side), match.layout.stepsOf(side)))
                    rivals.push_back(&other->second);
            }
        }
        return rivals;
    }

private:
    const MatchBoard& m_board;
    std::array<std::multimap<std::size_t, Match>, 2> m_matches;
};

/// The same share of a longer or a shorter axis.
Steps scaledSlice(const Steps& steps, const Shape& from, const Shape& to)
{
    const std::optional<AxisPart> part = firstPartOf(from, steps);
    if (!part || steps.size() != 1 || from.size() != to.size() || part->block != from[part->axis])
        return steps;
    const auto scaled = [&](std::uint64_t index) {
        return static_cast<std::int64_t>(static_cast<long double>(index) * to[part->axis] / part->block);
    };
    return {SliceStep{std::get<SliceStep>(steps[0]).axis, scaled(part->start), scaled(part->stop())}};
}

std::string noteOfMatch(const Match& match)
{
    if (match.distance == HUGE_VAL)
        return "paired by shape alone";
    if (match.isMisplaced)
        return "paired by the number of its layer, though B has its values in another layer";
    if (match.isTied)
        return "paired by values that other tensors have too, and by order";
    if (match.distance <= roundingDistance)
        return "paired by values";
    return "paired by values that are only similar, at a distance of " + displayNumber(match.distance, 2);
}

} // namespace

MatchSpreader::MatchSpreader(MatchBoard& board) : m_board(board), m_finder(board.names(0), board.names(1), true) {}

std::optional<Match> MatchSpreader::carriedOver(const Match& match, std::size_t a, std::size_t b) const
{
    const Shape& shapeA = m_board.tensor(0, a).shape;
    const Shape& shapeB = m_board.tensor(1, b).shape;
    const Layout scaled{scaledSlice(match.layout.a, m_board.tensor(0, match.at[0]).shape, shapeA),
                        scaledSlice(match.layout.b, m_board.tensor(1, match.at[1]).shape, shapeB)};
    for (const Layout& layout : {match.layout, scaled}) {
        if (layout.commonShape(shapeA, shapeB))
            return Match{{a, b}, layout};
    }
    return std::nullopt;
}

std::vector<Match> MatchSpreader::withoutRivals(std::vector<Match> matches) const
{
    std::ranges::stable_sort(matches, {}, [](const Match& match) { return std::tie(match.distance, match.at); });
    MatchesByTensor taken(m_board);
    std::vector<Match> kept;
    for (const Match& match : matches) {
        if (m_board.isFree(match) && taken.rivalsOf(match).empty())
            taken.add(kept.emplace_back(match));
    }
    std::ranges::stable_sort(kept, {}, [](const Match& match) { return std::tie(match.isTied, match.at); });
    return kept;
}

bool MatchSpreader::spread(std::vector<Match> matches, double limit)
{
    std::erase_if(matches, [&](const Match& match) { return match.distance > limit; });
    matches = withoutRivals(std::move(matches));
    std::vector<ExamplePair> examples;
    MatchesByTensor known(m_board);
    for (const Match& match : matches) {
        examples.push_back({match.at[0], match.at[1], match.layout.text()});
        known.add(match);
    }
    const auto sameAmong = [](const std::vector<const Match*>& rivals, const Match& match) -> const Match* {
        const auto same = std::ranges::find_if(
            rivals, [&](const Match* rival) { return rival->at == match.at && rival->layout == match.layout; });
        return same == rivals.end() ? nullptr : *same;
    };
    const auto weigh = [&](std::size_t example, std::size_t a, std::size_t b) {
        const std::optional<Match> match = carriedOver(matches[example], a, b);
        if (!match || m_board.arePartners(a, b))
            return Evidence::Neutral;
        if (!m_board.isFree(*match))
            return Evidence::Contradicts;
        const std::vector<const Match*> rivals = known.rivalsOf(*match);
        if (sameAmong(rivals, *match) != nullptr)
            return Evidence::Supports;
        // A layer that has the same tensors in other parts has a bug, which the rule is to bring out.
        const bool hasSameTensors =
            std::ranges::any_of(rivals, [&](const Match* rival) { return rival->at == match->at; });
        return rivals.empty() || hasSameTensors ? Evidence::Extends : Evidence::Contradicts;
    };
    const auto adopt = [&](std::size_t example, const PartnerPatterns&, const PartnerPatterns::Partners& partners) {
        const Match& model = matches[example];
        const bool isGuess = model.distance == HUGE_VAL;
        const Certainty byValues = model.isTied ? Certainty::ByOrder : Certainty::Sure;
        const Certainty certainty = isGuess ? Certainty::ByShape : byValues;
        const std::string byAnalogy =
            isGuess ? noteOfMatch(model)
                    : "paired by its name, as " + m_board.tensor(0, model.at[0]).name + " is by its values";
        ++m_rules;
        for (const auto& [a, b] : partners) {
            const std::optional<Match> match = carriedOver(model, a, b);
            const Match* same = match ? sameAmong(known.rivalsOf(*match), *match) : nullptr;
            if (!match && !isGuess)
                m_misfits.push_back({{{a, b}}, byAnalogy, certainty});
            else if (match && m_board.isFree(*match))
                m_board.place({same != nullptr ? *same : *match, same != nullptr ? noteOfMatch(*same) : byAnalogy,
                               certainty, m_rules});
        }
    };
    const std::size_t countBefore = m_board.placed().size();
    m_finder.generalize(examples, {[&](std::size_t example) { return m_board.isFree(matches[example]); }, weigh, adopt},
                        m_board.stop());
    return m_board.placed().size() != countBefore;
}

void MatchSpreader::placeMisfits()
{
    // The parts of a fused tensor cannot each have all of it.
    std::array<std::map<std::size_t, std::set<std::size_t>>, 2> suitors;
    for (const PlacedMatch& misfit : m_misfits) {
        for (const std::size_t side : {0, 1})
            suitors[side][misfit.match.at[side]].insert(misfit.match.at[1 - side]);
    }
    for (const PlacedMatch& misfit : std::exchange(m_misfits, {})) {
        const auto [a, b] = misfit.match.at;
        if (suitors[0][a].size() == 1 && suitors[1][b].size() == 1 && m_board.isFree(misfit.match))
            m_board.place(misfit);
    }
}

} // namespace tl
