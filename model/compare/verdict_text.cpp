#include "model/compare/verdict_text.h"

#include "model/compare/coverage.h"
#include "model/compare/precision.h"
#include "model/compare/rules.h"
#include "model/compare/value_checks.h"
#include "model/core/display.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl {
namespace {

bool isExplainedByLastNote(const TensorPair& pair)
{
    return !pair.metrics || pair.metrics->nonFiniteDifferences != 0 || pair.metrics->outsideTolerance != 0 ||
           pair.metrics->cast == CastOutcome::Ruinous;
}

/// An engine in another process may have left the note out.
std::string lastNoteOf(const TensorPair& pair)
{
    return pair.notes.empty() ? "the values differ" : pair.notes.back();
}

std::string describeDivergence(const Comparison& comparison, std::size_t position)
{
    const TensorPair& pair = comparison.pairs[position];
    std::string sentence = "First divergence at " + pair.name();
    if (!comparison.orderIsRecorded && comparison.rule == Rule::Activations)
        sentence += " or elsewhere in its block";
    if (comparison.lastGood)
        sentence += ", after " + comparison.pairs[*comparison.lastGood].name();
    if (isExplainedByLastNote(pair))
        return sentence + ": " + lastNoteOf(pair) + ".";
    if (isInteger(pair.a->dtype) || isInteger(pair.b->dtype))
        return sentence + ": integer values differ.";
    if (comparison.rule == Rule::Exact)
        return sentence + ": values differ by up to " + displayNumber(pair.metrics->maxAbs, 2) + ".";
    sentence += ": relative error " + displayNumber(pair.metrics->relL2, 2);
    if (pair.limit)
        return sentence + ", where the limit is " + displayNumber(*pair.limit) + ".";
    if (pair.metrics->worstRow > 2 * pair.metrics->relL2)
        sentence += " (" + displayNumber(pair.metrics->worstRow, 2) + " in the worst row)";
    const bool isMarginal =
        pair.metrics->relL2 < 2 * pair.noise && pair.metrics->worstRow < 8 * pair.noise && !pair.cause;
    return fmt::format(
        "{}, where {} noise stays under {}.{}", sentence, nameOf(comparison.precision), displayNumber(pair.noise, 2),
        isMarginal ? " That is barely above it: rerun at a higher precision, or set a limit to look past it." : "");
}

std::string describeContext(const Comparison& comparison, std::size_t position)
{
    const auto before = std::span(comparison.pairs).first(comparison.lastGood ? *comparison.lastGood + 1 : 0);
    const auto agreeing = static_cast<std::uint64_t>(
        std::ranges::count_if(before, [](const TensorPair& pair) { return pair.status <= PairStatus::Close; }));
    const auto& cause = comparison.pairs[position].cause;
    return (agreeing == 0
                ? ""
                : fmt::format(" {} before it agree{}.", counted(agreeing, "tensor"), agreeing == 1 ? "s" : "")) +
           (cause ? " " + causeSentence(*cause) : "");
}

std::string largestChange(const Comparison& comparison)
{
    const TensorPair& pair = *std::ranges::max_element(comparison.pairs, {}, [](const TensorPair& each) {
        return each.status == PairStatus::Changed ? each.plottedError() : -1;
    });
    if (pair.status != PairStatus::Changed)
        return {};
    if (isExplainedByLastNote(pair))
        return fmt::format(" In {}, {}.", pair.name(), lastNoteOf(pair));
    return fmt::format(" The largest relative change is {}, in {}.", displayNumber(pair.plottedError(), 2),
                       pair.name());
}

std::string largestError(const Comparison& comparison)
{
    double largest = 0;
    for (const TensorPair& pair : comparison.pairs) {
        if (pair.metrics && pair.status != PairStatus::Negligible)
            largest = std::max(largest, pair.metrics->relL2);
    }
    return displayNumber(largest, 2);
}

/// What the pairs that could be read show, where none of them diverges.
std::string describePairs(const Comparison& comparison)
{
    const Verdict verdict = verdictOfPairs(comparison);
    const std::string pairs = counted(comparison.pairs.size() - comparison.countOf(PairStatus::Unreadable), "pair");
    if (verdict == Verdict::Identical)
        return fmt::format("every value is equal in {}.", pairs);
    if (comparison.rule == Rule::Weights) {
        const std::size_t limited = comparison.countOf(PairStatus::Close);
        return fmt::format("of {}, {} changed, {}{} only cast, {} identical.{}", pairs,
                           groupDigits(comparison.countOf(PairStatus::Changed)),
                           limited == 0 ? "" : groupDigits(limited) + " within a limit, ",
                           groupDigits(comparison.countOf(PairStatus::Cast)),
                           groupDigits(comparison.countOf(PairStatus::Identical)), largestChange(comparison));
    }
    const std::string_view orLimit = comparison.options.limits.empty() ? "" : " or a limit";
    if (comparison.rule != Rule::Activations)
        return fmt::format("every value is within the tolerance{} in {}.", orLimit, pairs);
    if (verdict == Verdict::Drift) {
        return fmt::format("the relative error drifts up to {}, more than {} explains, without a jump. "
                           "Rerun both sides at a higher precision.",
                           largestError(comparison), nameOf(comparison.precision));
    }
    const std::size_t negligible = comparison.countOf(PairStatus::Negligible);
    return fmt::format("the largest relative error in {} is {}, which {} rounding{} explains.{}", pairs,
                       largestError(comparison), nameOf(comparison.precision), orLimit,
                       negligible == 0 ? "" : " That leaves out " + counted(negligible, "pair") + " next to zero.");
}

/// What stands against the comparison apart from the values of its pairs. Empty if nothing does.
std::string describeGaps(const Comparison& comparison)
{
    std::vector<std::string> clauses = comparison.doubts;
    if (pairsTooFew(comparison)) {
        const std::size_t paired = comparison.pairs.size();
        clauses.insert(clauses.begin(),
                       fmt::format("the pairs cover {} of A's {}, and a share of {} is required", groupDigits(paired),
                                   counted(paired + comparison.onlyA.size(), "tensor"),
                                   displayNumber(*comparison.options.minPaired)));
    }
    return fmt::format("{}", fmt::join(clauses, "; "));
}

std::string describePermutations(const Comparison& comparison)
{
    const auto permuted = std::ranges::count_if(
        comparison.pairs, [](const TensorPair& pair) { return pair.metrics && !pair.permutation.empty(); });
    return permuted == 0 ? "" : " B's axes were permuted to fit in " + counted(permuted, "pair") + ".";
}

} // namespace

std::string verdictSentence(const Comparison& comparison)
{
    if (comparison.pairs.empty() && comparison.onlyA.empty() && comparison.onlyB.empty())
        return "Nothing to compare: no tensor is selected.";
    if (comparison.pairs.empty())
        return "Nothing to compare: the two sides have no tensor name in common. Pair them by rename rules, or by "
               "their values.";
    if (comparison.pairs.size() == comparison.countOf(PairStatus::Unreadable))
        return "Nothing to compare: no pair could be read.";
    constexpr std::array<std::string_view, 4> openings{"Identical", "Close", "Inconclusive", "Different"};
    const std::string_view opening = openings[static_cast<std::size_t>(comparison.verdict.value())];
    const std::string gaps = describeGaps(comparison);
    const std::string besides = gaps.empty() ? "" : " Besides, " + gaps + ".";
    std::string sentence;
    if (const auto position = comparison.firstDivergence)
        sentence = describeDivergence(comparison, *position) + describeContext(comparison, *position) + besides;
    else if (comparison.verdict == verdictOfPairs(comparison))
        sentence = fmt::format("{}: {}{}", opening, describePairs(comparison), besides);
    else
        sentence = fmt::format("{}: {}. As for the rest, {}", opening, gaps, describePairs(comparison));
    return sentence + describePermutations(comparison);
}

std::string verdictBasis(const Comparison& comparison)
{
    const bool activations = comparison.rule == Rule::Activations;
    std::string text = fmt::format("Rule: {}", nameOf(comparison.rule));
    if (comparison.rule == Rule::Allclose)
        text += fmt::format(" (atol {}, rtol {})", comparison.options.atol.value_or(defaultAtol),
                            comparison.options.rtol.value_or(defaultRtol));
    text += fmt::format(". Precision: {}. Order: {}.", nameOf(comparison.precision),
                        comparison.orderIsRecorded ? "recorded" : "guessed");
    if (comparison.onlyA.empty() && comparison.onlyB.empty())
        text += " Nothing is unpaired.";
    else
        text += fmt::format(" Unpaired: {} in A, {} in B.", groupDigits(comparison.onlyA.size()),
                            groupDigits(comparison.onlyB.size()));
    if (comparison.ignored != 0)
        text += " Ignored as asked: " + counted(comparison.ignored, "name") + ".";
    if (!comparison.besideModel.empty())
        text += " Left out beside the model: " + displayNames(comparison.besideModel, 4) + ".";
    if (const std::optional<Mask>& mask = comparison.mask; mask && mask->hidden != 0)
        text += fmt::format(" The mask leaves out {} of its places.",
                            displayShare(mask->hidden, mask->tensor->elementCount()));
    if (activations && comparison.precision != Precision::F32)
        text += " At this precision a GELU variant or an epsilon hides in the noise.";
    else if (activations)
        text += " A relative error under " + displayNumber(noiseOf(comparison.precision).tolerance) + " passes unseen.";
    if (activations && comparison.firstDivergence && !comparison.pairs[*comparison.firstDivergence].cause)
        text += " Padding, or the routing of experts, can look like a bug.";
    return text;
}

std::string causeSentence(const Cause& cause)
{
    return fmt::format("Likely cause: {}; undone, the error is {}.", cause.detail, displayNumber(cause.relL2After, 2));
}

} // namespace tl
