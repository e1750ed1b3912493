#include "model/compare/value_matching.h"

#include "model/compare/match_guessing.h"
#include "model/compare/match_review.h"
#include "model/compare/match_search.h"
#include "model/core/display.h"
#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace tl {
namespace {

constexpr std::size_t mostNamesInAWarning = 3;

/// The surest matches go first, so that the doubtful ones have less to choose from.
void matchAll(MatchBoard& board, MatchSearch& search)
{
    MatchSpreader spreader(board);
    const auto takeWithin = [&](Kinship kinship, double limit) {
        // A layout is first tried on a few tensors, so it gets another chance on those that are left.
        constexpr int mostRounds = 4;
        bool hasGrown = true;
        for (int round = 0; hasGrown && round < mostRounds; ++round) {
            const std::vector<Match> matches = search.find(kinship, limit);
            hasGrown = spreader.spread(matches, exactDistance);
            hasGrown |= spreader.spread(matches, limit);
        }
    };
    for (const Kinship kinship : {Kinship::Whole, Kinship::Stretch, Kinship::CommonPart, Kinship::StretchOfBlocks})
        takeWithin(kinship, roundingDistance);
    matchSiblings(board);
    for (const Kinship kinship : {Kinship::Whole, Kinship::Stretch})
        takeWithin(kinship, relatedDistance);
    spreader.spread(search.findConstants(), 0);
    spreader.placeMisfits();
    matchSiblings(board);
    matchByShape(board, spreader);
}

void addPairs(const MatchBoard& board, Comparison& comparison)
{
    const std::set<std::size_t> bystanders = rulesOfBystanders(board);
    std::unordered_set<const Tensor*> takenA;
    std::unordered_set<const Tensor*> takenB;
    std::map<std::size_t, std::string> parted;
    for (const auto& [match, note, isGuess, rule] : board.placed()) {
        const Tensor& a = board.tensor(0, match.at[0]);
        const Tensor& b = board.tensor(1, match.at[1]);
        if (bystanders.contains(rule)) {
            parted.emplace(rule, a.name + " with " + b.name);
        } else if (!note.empty()) {
            comparison.pairs.push_back({.a = &a,
                                        .b = &b,
                                        .layout = match.layout,
                                        .isLaidOutByPairing = !match.layout.isEmpty(),
                                        .isGuess = isGuess,
                                        .notes = {note}});
            takenA.insert(&a);
            takenB.insert(&b);
        }
    }
    std::erase_if(comparison.onlyA, [&](const Tensor* tensor) { return takenA.contains(tensor); });
    std::erase_if(comparison.onlyB, [&](const Tensor* tensor) { return takenB.contains(tensor); });
    if (takenA.empty())
        comparison.warnings.emplace_back("pairing by values found no further pair");
    for (const auto& [rule, example] : parted)
        comparison.warnings.push_back(fmt::format("the shapes would pair {}, and so on in each layer, but their values "
                                                  "differ while later ones agree; they stay unpaired",
                                                  example));
}

} // namespace

void pairByValues(Comparison& comparison, const std::stop_token& stop)
{
    MatchBoard board(comparison, stop);
    MatchSearch search(board);
    matchAll(board, search);
    if (const std::vector<std::string> copies = matchCopies(board); !copies.empty())
        comparison.warnings.push_back(
            "these have no partner of their own, and share that of a tensor with the same values: " +
            displayNames(copies, mostNamesInAWarning));
    addPairs(board, comparison);
    for (const Error& error : board.errors()) {
        comparison.errors.push_back(error);
        comparison.unread.emplace_back(error.what());
    }
    if (search.hasGivenUp() && !comparison.unpaired().empty())
        comparison.warnings.emplace_back("the unpaired tensors have too many shapes to try every layout between them; "
                                         "exclude those that need no partner");
    if (const std::vector<std::string> names = namesPairedAcrossLayers(board); !names.empty())
        comparison.warnings.push_back("the values of these are found under another layer's number in B: " +
                                      displayNames(names, mostNamesInAWarning));
}

} // namespace tl
