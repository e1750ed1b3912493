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

/// Between two layers each module comes once. Between two steps of a generation it comes once for each layer, and the
/// later step does not show a bug at the end of the earlier one.
bool areNeighbouringLayers(const MatchBoard& board, const Match& first, const Match& second,
                           std::span<const PlacedMatch* const> between)
{
    if (board.names(0)[first.at[0]].call != board.names(0)[second.at[0]].call)
        return false;
    std::set<std::string> modules;
    return std::ranges::all_of(between, [&](const PlacedMatch* placed) {
        const std::string& name = board.tensor(0, placed->match.at[0]).name;
        const std::string module =
            placed->rule != 0 ? std::to_string(placed->rule) : NamePattern::forAllLayersOf(name).text();
        return modules.insert(module).second;
    });
}

std::optional<std::int64_t> layerOf(const MatchBoard& board, std::size_t side, std::size_t position)
{
    const std::vector<NameNumber>& numbers = board.names(side)[position].numbers;
    return numbers.empty() ? std::nullopt : std::optional(numbers.front().value);
}

/// Whether the matches of a module only shuffle its layers. A shift is another way to count, and a number that goes
/// with several others is no layer's, but perhaps a step's.
bool tradePlaces(const MatchBoard& board, const std::vector<Match*>& matches)
{
    std::map<std::int64_t, std::int64_t> partners;
    std::array<std::set<std::int64_t>, 2> layers;
    for (const Match* match : matches) {
        const std::int64_t a = layerOf(board, 0, match->at[0]).value();
        const std::int64_t b = layerOf(board, 1, match->at[1]).value();
        if (partners.emplace(a, b).first->second != b)
            return false;
        layers[0].insert(a);
        layers[1].insert(b);
    }
    return layers[0] == layers[1];
}

/// B's tensor of the same module and call as the match's, in the layer that A's has.
std::optional<std::size_t> inLayerOfA(const MatchBoard& board, const Match& match)
{
    NumberedName name = board.names(1)[match.at[1]];
    name.numbers.front().value = layerOf(board, 0, match.at[0]).value();
    for (const std::size_t position : board.names(1).withStem(name.stem())) {
        if (board.names(1)[position].call == name.call &&
            board.tensor(1, position).shape == board.tensor(1, match.at[1]).shape)
            return position;
    }
    return std::nullopt;
}

/// `later` are the pairs from one layer's to the next one's.
bool leavesNoTrace(const MatchBoard& board, const Match& suspect, std::span<const PlacedMatch* const> later)
{
    constexpr std::size_t fewestWitnesses = 2;
    constexpr std::size_t mostWitnesses = 32;
    std::vector<std::pair<double, const Match*>> witnesses;
    for (const PlacedMatch* placed : later.first(std::min(later.size(), mostWitnesses))) {
        if (placed->certainty != Certainty::ByShape)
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
    for (const PlacedMatch& placed : board.placed()) {
        if (!placed.sideOfCopy)
            run.push_back(&placed);
    }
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
            const Match& match = run[i]->match;
            const auto hasSiblings = [&](std::size_t side) {
                return !match.layout.stepsOf(side).empty() && board.claims(side, match.at[side]).size() > 1;
            };
            return match.distance <= roundingDistance || hasSiblings(0) || hasSiblings(1);
        };
        if (members.size() < 2 || std::ranges::any_of(members, isSound))
            continue;
        const Match& first = run[members[0]]->match;
        const auto between = std::span(run).subspan(members[0] + 1, members[1] - members[0] - 1);
        if (areNeighbouringLayers(board, first, run[members[1]]->match, between) &&
            leavesNoTrace(board, first, between) && !differsByConvention(board, first))
            rules.insert(rule);
    }
    return rules;
}

std::vector<std::string> keepWithinLayers(const MatchBoard& board, std::vector<Match>& matches)
{
    const auto staysInLayer = [&](const Match& match) {
        return layerOf(board, 0, match.at[0]) && layerOf(board, 0, match.at[0]) == layerOf(board, 1, match.at[1]);
    };
    std::size_t within = std::ranges::count_if(board.placed(), staysInLayer, &PlacedMatch::match);
    std::size_t across = 0;
    std::map<std::tuple<std::string, std::string, std::string>, std::vector<Match*>> byModule;
    std::set<std::string> modulesOfB;
    for (Match& match : matches) {
        if (match.isTied || match.distance > roundingDistance || !layerOf(board, 0, match.at[0]) ||
            !layerOf(board, 1, match.at[1]))
            continue;
        const std::string& skeleton = board.names(1)[match.at[1]].skeleton;
        byModule[{board.names(0)[match.at[0]].skeleton, skeleton, match.layout.text()}].push_back(&match);
        if (staysInLayer(match)) {
            ++within;
            continue;
        }
        ++across;
        if (!blockOf(board.tensor(0, match.at[0]).name).empty() && !blockOf(board.tensor(1, match.at[1]).name).empty())
            modulesOfB.insert(skeleton);
    }
    // Numbers that merely count tensors may be in any order. Those of layers mostly agree, or have several modules.
    if (within < across && modulesOfB.size() < 2)
        return {};
    std::vector<std::string> names;
    for (const auto& [module, ofModule] : byModule) {
        if (!tradePlaces(board, ofModule))
            continue;
        for (Match* match : ofModule) {
            if (staysInLayer(*match))
                continue;
            if (const std::optional<std::size_t> position = inLayerOfA(board, *match)) {
                match->at[1] = *position;
                match->isMisplaced = true;
                names.push_back(board.tensor(0, match->at[0]).name);
            }
        }
    }
    return names;
}

bool swapsEmbeddingAndHead(const MatchBoard& board)
{
    const auto isEmbeddingOn = [&](std::size_t side) {
        return std::ranges::any_of(board.placed(), [&](const PlacedMatch& placed) {
            const std::string& other = board.tensor(1 - side, placed.match.at[1 - side]).name;
            // Tied ones have the same values, and may be paired either way.
            return placed.rule != 0 && !placed.sideOfCopy && !placed.match.isTied &&
                   mentions(other, {"head", "output"}) &&
                   mentions(board.tensor(side, placed.match.at[side]).name, {"emb", "wte"});
        });
    };
    return !board.isInRunOrder() && isEmbeddingOn(0) && isEmbeddingOn(1);
}

} // namespace tl
