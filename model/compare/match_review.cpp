#include "model/compare/match_review.h"

#include "model/compare/match_guessing.h"
#include "model/compare/value_checks.h"
#include "model/tensor/naming.h"
#include <algorithm>

namespace tl {
namespace {

double distanceOf(const MatchBoard& board, const Match& match)
try {
    double least = match.distance;
    if (least != HUGE_VAL)
        return least;
    for (const AlignedPair& sides : board.alignmentsOf(match))
        least = std::min(least, distanceBetween(sampleOf(sides.a), sampleOf(sides.b)));
    return least;
} catch (const Error&) {
    return HUGE_VAL;
}

bool isComputedIn16Bits(const MatchBoard& board, const Match& match)
try {
    return std::ranges::any_of(std::array{0, 1}, [&](std::size_t side) {
        const ValueGrain grain = grainOf(board.tensor(side, match.at[side]), board.stop());
        return grain.fitsBf16 || grain.fitsF16;
    });
} catch (const Error&) {
    return false;
}

/// `later` are the pairs from one layer's to the next one's.
bool leavesNoTrace(const MatchBoard& board, const Match& suspect, std::span<const PlacedMatch* const> later)
{
    constexpr std::size_t fewestWitnesses = 2;
    constexpr std::size_t mostWitnesses = 32;
    std::vector<std::pair<double, const Match*>> witnesses;
    for (const PlacedMatch* placed : later.first(std::min(later.size(), mostWitnesses))) {
        // What the next step of a generation starts from does not show a bug at the end of this one.
        if (mentions(board.tensor(0, placed->match.at[0]).name, {"embed", "input_ids", "inputs", "wte", "tok_emb"}))
            return false;
        if (!placed->isGuess)
            witnesses.emplace_back(distanceOf(board, placed->match), &placed->match);
    }
    if (witnesses.size() < fewestWitnesses)
        return false;
    std::ranges::stable_sort(witnesses, {}, [](const auto& witness) { return witness.first; });
    const auto& [usual, witness] = witnesses[(witnesses.size() - 1) / 2];
    const double noise = isComputedIn16Bits(board, *witness) ? roundingDistance / 2 : exactDistance / 10;
    // A tensor that is only rounded more coarsely than its neighbours is the same tensor.
    return usual <= noise && distanceOf(board, suspect) > std::max(roundingDistance, 10 * usual);
}

} // namespace

std::set<std::size_t> rulesOfBystanders(const MatchBoard& board)
{
    if (!board.isInRunOrder())
        return {};
    std::vector<const PlacedMatch*> run;
    for (const PlacedMatch& placed : board.placed())
        run.push_back(&placed);
    std::ranges::stable_sort(run, {}, [](const PlacedMatch* placed) { return placed->match.at; });
    std::map<std::size_t, std::vector<std::size_t>> membersByRule;
    for (std::size_t i = 0; i < run.size(); ++i)
        membersByRule[run[i]->rule].push_back(i);
    membersByRule.erase(0);

    std::set<std::size_t> rules;
    for (const auto& [rule, members] : membersByRule) {
        throwIfStopped(board.stop());
        // A part of a fused tensor has been put there by its siblings.
        const auto isSound = [&](std::size_t i) {
            return run[i]->match.distance <= roundingDistance || !run[i]->match.layout.isEmpty();
        };
        if (members.size() < 2 || std::ranges::any_of(members, isSound))
            continue;
        const Match& first = run[members[0]]->match;
        if (leavesNoTrace(board, first, std::span(run).subspan(members[0] + 1, members[1] - members[0] - 1)) &&
            !differsByConvention(board, first))
            rules.insert(rule);
    }
    return rules;
}

std::vector<std::string> namesPairedAcrossLayers(const MatchBoard& board)
{
    std::vector<std::string> across;
    std::size_t within = 0;
    for (const PlacedMatch& placed : board.placed()) {
        const std::vector<NameNumber>& inA = board.names(0)[placed.match.at[0]].numbers;
        const std::vector<NameNumber>& inB = board.names(1)[placed.match.at[1]].numbers;
        if (inA.empty() || inB.empty())
            continue;
        if (std::ranges::count(inB, inA.front().value, &NameNumber::value) != 0)
            ++within;
        else if (placed.rule != 0)
            across.push_back(board.tensor(0, placed.match.at[0]).name);
    }
    return across.size() <= within ? across : std::vector<std::string>();
}

} // namespace tl
