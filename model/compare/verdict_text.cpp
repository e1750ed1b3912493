#include "model/compare/verdict_text.h"

#include "model/compare/precision.h"
#include "model/core/display.h"

#include <fmt/core.h>

namespace tl {
namespace {

std::string describeDivergence(const Comparison& comparison, std::size_t position)
{
    const TensorPair& pair = comparison.pairs[position];
    std::string sentence = "First divergence at " + pair.a->name;
    if (!comparison.orderIsRecorded)
        sentence += " or elsewhere in its block";
    if (comparison.lastGood)
        sentence += ", after " + comparison.pairs[*comparison.lastGood].a->name;
    if (!pair.metrics || pair.metrics->nonFiniteDifferences != 0)
        return sentence + ": " + pair.notes.back() + ".";
    if (isInteger(pair.a->dtype) || isInteger(pair.b->dtype))
        return sentence + ": integer values differ.";
    return fmt::format("{}: relative error {} ({} in the worst row), where {} noise stays under {}.", sentence,
                       displayNumber(pair.metrics->relL2, 2), displayNumber(pair.metrics->worstRow, 2),
                       nameOf(comparison.precision), displayNumber(noiseOf(comparison.precision).tolerance));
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

} // namespace

std::string verdictSentence(const Comparison& comparison)
{
    const std::size_t judged = comparison.pairs.size() - comparison.countOf(PairStatus::Unreadable);
    const std::string pairs = counted(judged, "pair");
    if (comparison.pairs.empty())
        return "Nothing to compare: the two sides have no tensor name in common.";
    if (judged == 0)
        return "Nothing to compare: no pair could be read.";
    if (comparison.firstDivergence)
        return describeDivergence(comparison, *comparison.firstDivergence);
    if (comparison.verdict == Verdict::Identical)
        return fmt::format("Identical: every value is equal in {}.", pairs);
    if (comparison.rule == Rule::Weights) {
        return fmt::format("{}: of {}, {} changed, {} only cast, {} identical.",
                           comparison.verdict == Verdict::Close ? "Close" : "Different", pairs,
                           groupDigits(comparison.countOf(PairStatus::Changed)),
                           groupDigits(comparison.countOf(PairStatus::Cast)),
                           groupDigits(comparison.countOf(PairStatus::Identical)));
    }
    if (comparison.verdict == Verdict::Drift) {
        return fmt::format("Inconclusive: the relative error drifts up to {}, more than {} explains, without a jump. "
                           "Rerun both sides at a higher precision.",
                           largestError(comparison), nameOf(comparison.precision));
    }
    return fmt::format("Close: the largest relative error in {} is {}, which {} rounding explains.", pairs,
                       largestError(comparison), nameOf(comparison.precision));
}

std::string verdictBasis(const Comparison& comparison)
{
    const bool activations = comparison.rule == Rule::Activations;
    std::string text = fmt::format("Compared as {}", nameOf(comparison.rule));
    if (activations) {
        text += fmt::format(" at {} precision, in {} order", nameOf(comparison.precision),
                            comparison.orderIsRecorded ? "recorded" : "guessed");
    }
    text += ".";
    if (!comparison.onlyA.empty() || !comparison.onlyB.empty())
        text += fmt::format(" Unpaired: {} in A, {} in B.", groupDigits(comparison.onlyA.size()),
                            groupDigits(comparison.onlyB.size()));
    if (const std::size_t unreadable = comparison.countOf(PairStatus::Unreadable); unreadable != 0)
        text += fmt::format(" {} could not be read.", counted(unreadable, "pair"));
    if (activations && comparison.precision != Precision::F32 && comparison.verdict == Verdict::Close)
        text += " At this precision a GELU variant or an epsilon hides in the noise.";
    return text;
}

} // namespace tl
