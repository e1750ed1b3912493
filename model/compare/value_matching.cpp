#include "model/compare/value_matching.h"

#include "model/compare/alignment.h"
#include "model/compare/layout_fitting.h"
#include "model/compare/match_guessing.h"
#include "model/compare/match_relatives.h"
#include "model/compare/match_review.h"
#include "model/compare/match_search.h"
#include "model/core/display.h"
#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace tl {
namespace {

constexpr std::size_t mostNamesInAWarning = 3;

class Matcher {
public:
    explicit Matcher(MatchBoard& board) : m_board(board), m_search(board), m_spreader(board) {}

    /// The surest matches go first, so that the doubtful ones have less to choose from.
    void matchAll()
    {
        // A bias must go where its weight has gone, even if its own values are found elsewhere.
        takeAgreeing(false);
        matchSiblings(m_board);
        if (m_hasHeldBackBiases)
            takeAgreeing(true);
        for (const Kinship kinship : {Kinship::Whole, Kinship::Stretch})
            takeWithin(kinship, relatedDistance, true);
        m_spreader.spread(m_search.findConstants(), 0);
        m_spreader.placeMisfits();
        matchSiblings(m_board);
        // A run records many values twice, and those must not be given away by their shape. Among weights, a copy may
        // stand where another tensor belongs.
        if (m_board.isInRunOrder())
            matchCopies(m_board);
        matchByShape(m_board, m_spreader);
        matchCopies(m_board);
    }

    std::vector<std::string> warnings() const
    {
        std::vector<std::string> warnings;
        if (m_search.hasGivenUp() && !m_board.freeByShape(0).empty() && !m_board.freeByShape(1).empty())
            warnings.emplace_back("the unpaired tensors have too many shapes to try every layout between them; exclude "
                                  "those that need no partner");
        if (!m_misplaced.empty())
            warnings.push_back("B has the values of these in another layer: " +
                               displayNames(m_misplaced, mostNamesInAWarning));
        if (swapsEmbeddingAndHead(m_board))
            warnings.emplace_back(
                "the values pair the embedding of each side with the head of the other, so the two may be swapped");
        return warnings;
    }

private:
    void takeAgreeing(bool takesBiases)
    {
        for (const Kinship kinship : {Kinship::Whole, Kinship::Stretch, Kinship::CommonPart, Kinship::StretchOfBlocks})
            takeWithin(kinship, roundingDistance, takesBiases);
    }

    void takeWithin(Kinship kinship, double limit, bool takesBiases)
    {
        const auto isOfBiases = [&](const Match& match) {
            return m_board.tensor(0, match.at[0]).name.ends_with("bias") &&
                   m_board.tensor(1, match.at[1]).name.ends_with("bias");
        };
        // A layout is first tried on a few tensors, so it gets another chance on those that are left.
        constexpr int mostRounds = 4;
        bool hasGrown = true;
        for (int round = 0; hasGrown && round < mostRounds; ++round) {
            std::vector<Match> matches = m_search.find(kinship, limit);
            if (!takesBiases)
                m_hasHeldBackBiases |= std::erase_if(matches, isOfBiases) != 0;
            std::ranges::move(keepWithinLayers(m_board, matches), std::back_inserter(m_misplaced));
            hasGrown = m_spreader.spread(matches, exactDistance);
            hasGrown |= m_spreader.spread(matches, limit);
        }
    }

    MatchBoard& m_board;
    MatchSearch m_search;
    MatchSpreader m_spreader;
    bool m_hasHeldBackBiases = false;
    std::vector<std::string> m_misplaced;
};

void addPairs(const MatchBoard& board, Comparison& comparison)
{
    const std::set<std::size_t> bystanders = rulesOfBystanders(board);
    std::unordered_set<const Tensor*> takenA;
    std::unordered_set<const Tensor*> takenB;
    std::map<std::size_t, std::string> parted;
    std::vector<std::string> copies;
    for (const auto& [match, note, certainty, rule, sideOfCopy] : board.placed()) {
        const Tensor& a = board.tensor(0, match.at[0]);
        const Tensor& b = board.tensor(1, match.at[1]);
        if (bystanders.contains(rule)) {
            parted.emplace(rule, a.name + " with " + b.name);
        } else if (!note.empty()) {
            comparison.pairs.push_back({.a = &a,
                                        .b = &b,
                                        .layout = match.layout,
                                        .isLaidOutByPairing = !match.layout.isEmpty(),
                                        .certainty = certainty,
                                        .notes = {note}});
            takenA.insert(&a);
            takenB.insert(&b);
            // A run records many values twice as a matter of course, so there the note is enough.
            if (sideOfCopy && !board.isInRunOrder())
                copies.push_back((sideOfCopy == 0 ? a : b).name);
        }
    }
    std::erase_if(comparison.onlyA, [&](const Tensor* tensor) { return takenA.contains(tensor); });
    std::erase_if(comparison.onlyB, [&](const Tensor* tensor) { return takenB.contains(tensor); });
    if (takenA.empty())
        comparison.warnings.emplace_back("pairing by values found no further pair");
    if (!copies.empty())
        comparison.warnings.push_back(
            "these have no partner of their own, and share that of a tensor with the same values: " +
            displayNames(copies, mostNamesInAWarning));
    for (const auto& [rule, example] : parted)
        comparison.warnings.push_back(fmt::format("the shapes would pair {}, and so on in each layer, but their values "
                                                  "differ while later ones agree; they stay unpaired",
                                                  example));
}

} // namespace

void pairByValues(Comparison& comparison, const std::stop_token& stop)
{
    MatchBoard board(comparison, stop);
    Matcher matcher(board);
    matcher.matchAll();
    addPairs(board, comparison);
    for (const Error& error : board.errors()) {
        if (!comparison.options.selection.matches(error.tensor()))
            continue;
        comparison.errors.push_back(error);
        comparison.unread.emplace_back(error.what());
    }
    std::ranges::move(matcher.warnings(), std::back_inserter(comparison.warnings));
}

std::vector<TensorPair> pairsOfOtherMatrices(const Comparison& comparison, const std::stop_token& stop)
{
    Comparison matrices{
        .a = comparison.a, .b = comparison.b, .onlyA = allTensors(*comparison.a), .onlyB = allTensors(*comparison.b)};
    for (TensorList* tensors : {&matrices.onlyA, &matrices.onlyB})
        std::erase_if(*tensors,
                      [](const Tensor* tensor) { return tensor->shape.size() != 2 || isSquareMatrix(tensor->shape); });
    pairByValues(matrices, stop);
    std::erase_if(matrices.pairs, std::mem_fn(&TensorPair::isGuess));
    return matrices.pairs;
}

void confirmGuesses(Comparison& comparison, const std::stop_token& stop)
{
    for (TensorPair& pair : comparison.pairs) {
        throwIfStopped(stop);
        const auto agrees = [&](const Layout& layout) {
            return samplesAgree({.a = pair.a, .b = pair.b, .layout = layout});
        };
        if (pair.isGuess() && !pair.layout.accepted.empty() &&
            std::ranges::any_of(layoutCandidates(pair, comparison), agrees)) {
            pair.certainty = Certainty::Sure;
            pair.notes.front() = "paired by values, once what is accepted is undone";
        }
    }
}

} // namespace tl
