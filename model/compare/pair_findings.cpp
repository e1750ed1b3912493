#include "model/compare/pair_findings.h"

#include "model/compare/near_ties.h"
#include "model/compare/precision.h"
#include "model/compare/rules.h"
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

PairFinding findingOfJump(const Comparison& comparison, const TensorPair& pair)
{
    const PairMetrics& metrics = *pair.metrics;
    std::string error = "relative error " + displayNumber(metrics.relL2, 2);
    if (pair.limit)
        return {"the error is above the limit that was set for this tensor",
                error + "; the limit is " + displayExactNumber(*pair.limit)};
    // A cause that shows in a sample does not need an error above the noise.
    if (pair.cause && !pair.cause->undone)
        return {pair.cause->detail, error};
    if (metrics.worstRowAmongNonzero > 2 * metrics.relL2)
        error += ", and " + displayNumber(metrics.worstRowAmongNonzero, 2) + " in the worst row";
    error += "; noise is under " + displayNumber(pair.noise, 2);
    const std::string_view precision = nameOf(comparison.precision);
    const double marginal = std::max(2 * pair.noise, 4 * noiseOf(comparison.precision).tolerance);
    if (metrics.relL2 < marginal && metrics.worstRowAmongNonzero < 2 * marginal)
        return {fmt::format(
                    "the error is barely above {} noise, so rerun at a higher precision or set a limit to look past it",
                    precision),
                error};
    return {fmt::format("the error jumps above what {} rounding explains, and no simple cause was found", precision),
            error};
}

std::string describeCommonPart(const TensorPair& pair)
{
    return fmt::format("the part that {} in A and {} in B have in common agrees, but the rest has no partner; allow "
                       "what is missing to pass it",
                       displayList(pair.a->shape), displayList(pair.b->shape));
}

PairFinding findingOfWeights(const Comparison& comparison)
{
    std::vector<std::string> counts;
    for (const auto& [status, label] : {std::pair(PairStatus::Changed, " changed"),
                                        {PairStatus::Close, " within a limit"},
                                        {PairStatus::Quantized, " only quantized"},
                                        {PairStatus::Cast, " only cast"},
                                        {PairStatus::Identical, " identical"}}) {
        if (const std::size_t count = comparison.countOf(status); count != 0)
            counts.push_back(groupDigits(count) + label);
    }
    const std::string tally =
        fmt::format("of {}, {}", counted(countOfReadPairs(comparison), "pair"), listedWithAnd(counts));
    const TensorPair& pair = *std::ranges::max_element(comparison.pairs, {}, [](const TensorPair& each) {
        return each.status == PairStatus::Changed ? each.plottedError() : -1;
    });
    if (pair.status != PairStatus::Changed) {
        std::vector<std::string> allowed;
        if (comparison.countOf(PairStatus::Quantized) != 0)
            allowed.emplace_back("what quantization explains");
        if (comparison.countOf(PairStatus::Cast) != 0)
            allowed.emplace_back("a cast to another dtype");
        if (comparison.countOf(PairStatus::Close) != 0)
            allowed.emplace_back("what a limit allows");
        return {fmt::format("no tensor changed beyond {}", fmt::join(allowed, " or ")), tally};
    }
    if (pair.differsOnlyAsPart)
        return {fmt::format("in {}, {}", pair.name(), describeCommonPart(pair)), tally};
    const bool hasNan = pair.metrics && pair.metrics->nonFiniteDifferences != 0;
    if (pair.cause && !hasNan &&
        (pair.isConverted || (pair.isExpectedTransposed && pair.cause->kind == CauseKind::Permuted)))
        return {fmt::format("in {}, {}", pair.name(), pair.cause->detail), tally};
    if (isExplainedByLastNote(pair))
        return {fmt::format("in {}, {}", pair.name(), lastNoteOf(pair)), tally};
    const bool repeatsHeadline = counts.size() == 1 && comparison.verdict == Verdict::Different;
    return {fmt::format("the largest change is in {}", pair.name()), (repeatsHeadline ? "" : tally + "; ") +
                                                                         "the largest relative change is " +
                                                                         displayNumber(pair.plottedError(), 2)};
}

} // namespace

PairFinding findingOfDivergence(const Comparison& comparison, const TensorPair& pair)
{
    if (pair.differsOnlyAsPart)
        return {describeCommonPart(pair), "relative error " + displayNumber(pair.plottedError(), 2) + " in that part"};
    // A cause takes the place of the words, so the numbers then have to say what kind of difference it is.
    if (isExplainedByLastNote(pair))
        return {lastNoteOf(pair), pair.cause ? lastNoteOf(pair) : ""};
    const std::string differ = "values differ by up to " + displayNumber(pair.metrics->maxAbs, 2);
    if (pair.involvesIntegers())
        return {"these integers differ, and rounding cannot explain that", "integer " + differ};
    if (comparison.rule == Rule::Exact)
        return {"the values are not exactly equal", differ};
    return findingOfJump(comparison, pair);
}

PairFinding findingOfPairs(const Comparison& comparison)
{
    const Verdict verdict = verdictOfPairs(comparison);
    const std::string pairs = counted(countOfReadPairs(comparison), "pair");
    if (verdict == Verdict::Identical)
        return {"every value is equal in " + pairs};
    if (comparison.rule == Rule::Weights)
        return findingOfWeights(comparison);
    const std::string_view orLimit = comparison.options.limits.empty() ? "" : " or a limit";
    if (comparison.rule != Rule::Activations)
        return {fmt::format("every value is within the tolerance{} in {}", orLimit, pairs)};
    const TensorPair* largest = nullptr;
    for (const TensorPair& pair : comparison.pairs) {
        if (pair.metrics && pair.status != PairStatus::Negligible && !pair.involvesIntegers() && !pair.isPassedOver)
            largest = largest == nullptr || pair.metrics->relL2 > largest->metrics->relL2 ? &pair : largest;
    }
    const std::string error = largest == nullptr || largest->metrics->relL2 == 0
                                  ? ""
                                  : fmt::format("largest relative error {}, at {}",
                                                displayNumber(largest->metrics->relL2, 2), largest->name());
    const std::string_view precision = nameOf(comparison.precision);
    if (const TensorPair* tie = comparison.inconclusiveTie(); verdict == Verdict::Drift && tie != nullptr)
        return {tie->cause->detail + "; that is no bug, but it hides any in those rows from there on", error};
    if (verdict == Verdict::Drift)
        return {fmt::format("the error grows past what {} rounding explains, but never jumps", precision), error};
    std::string words =
        fmt::format("the differences in {} are no larger than {} rounding{} explains", pairs, precision, orLimit);
    if (const TensorPair* tie = comparison.firstNearTie(); tie != nullptr)
        words += fmt::format(", which also decided a near tie in {}", tie->name());
    return {words, error};
}

bool isJudgedByNoise(const TensorPair& pair)
{
    return !pair.differsOnlyAsPart && !isExplainedByLastNote(pair) && !pair.involvesIntegers() && !pair.limit;
}

std::size_t countOfReadPairs(const Comparison& comparison)
{
    return comparison.pairs.size() - comparison.countOf(PairStatus::Unreadable);
}

} // namespace tl
