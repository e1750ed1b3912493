#include "model/compare/verdict_text.h"

#include "model/compare/activation_walk.h"
#include "model/compare/converted_pairs.h"
#include "model/compare/coverage.h"
#include "model/compare/near_ties.h"
#include "model/compare/precision.h"
#include "model/compare/quantization.h"
#include "model/compare/rules.h"
#include "model/compare/value_checks.h"
#include "model/core/display.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl {
namespace {

using Clauses = std::vector<std::string>;

std::string sentenceOf(std::string clause)
{
    if (!clause.empty() && clause.front() >= 'a' && clause.front() <= 'z')
        clause.front() = static_cast<char>(clause.front() - 'a' + 'A');
    return clause + '.';
}

void addFigure(VerdictText& text, const std::string& clause)
{
    if (!clause.empty())
        text.figures += (text.figures.empty() ? "" : " ") + sentenceOf(clause);
}

/// `a, b and c`
std::string listedWithAnd(const Clauses& items)
{
    if (items.size() < 2)
        return items.empty() ? "" : items.front();
    return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

bool isExplainedByLastNote(const TensorPair& pair)
{
    return !pair.metrics || pair.metrics->nonFiniteDifferences != 0 || pair.metrics->outsideTolerance != 0 ||
           pair.metrics->cast == CastOutcome::Ruinous;
}

/// Whether a divergence is held against the noise, rather than being a difference of another kind.
bool isJudgedByNoise(const TensorPair& pair)
{
    return !pair.differsOnlyAsPart && !isExplainedByLastNote(pair) && !pair.involvesIntegers() && !pair.limit;
}

/// An engine in another process may have left the note out.
std::string lastNoteOf(const TensorPair& pair)
{
    return pair.notes.empty() ? "the values differ" : pair.notes.back();
}

std::size_t countOfReadPairs(const Comparison& comparison)
{
    return comparison.pairs.size() - comparison.countOf(PairStatus::Unreadable);
}

/// Two clauses: what the pairs show in words, and the numbers behind that, if there are any.
struct PairFinding {
    std::string words;
    std::string numbers;
};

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

std::string describeLastGood(const Comparison& comparison)
{
    if (!comparison.lastGood)
        return {};
    const std::string& name = comparison.pairs[*comparison.lastGood].name();
    const auto agreeing =
        std::ranges::count_if(std::span(comparison.pairs).first(*comparison.lastGood + 1),
                              [](const TensorPair& pair) { return pair.status <= PairStatus::Close; });
    if (agreeing == 0)
        return "it comes after " + name;
    return fmt::format("{} agree{}, up to {}", counted(agreeing, "pair"), agreeing == 1 ? "s" : "", name);
}

VerdictText textOfDivergence(const Comparison& comparison, const TensorPair& pair)
{
    VerdictText text{.headline = "First divergence at " + pair.name()};
    if (!comparison.orderIsRecorded && comparison.rule == Rule::Activations && comparison.pairs.size() > 1)
        text.headline += " or elsewhere in its block";
    const std::size_t later = std::max<std::size_t>(comparison.divergences.size(), 1) - 1;
    if (later != 0)
        text.headline += fmt::format(", and {} more", groupDigits(later));
    const PairFinding finding = findingOfDivergence(comparison, pair);
    text.cause = pair.cause ? causeSentence(*pair.cause) : sentenceOf(finding.words);
    if (pair.isGuess())
        addFigure(text,
                  fmt::format("its partner {} was chosen by shape alone, and may be the wrong one", pair.nameB()));
    addFigure(text, finding.numbers);
    if (pair.cause)
        addFigure(text, describeErrorLeft(*pair.cause));
    addFigure(text, describeLastGood(comparison));
    if (later != 0 && !comparison.isFollowed)
        addFigure(text,
                  "later divergences may be inherited; let the port follow the reference to judge each layer alone");
    return text;
}

PairFinding findingOfWeights(const Comparison& comparison)
{
    Clauses counts;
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
        Clauses allowed;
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

/// What the pairs that could be read show, where none of them diverges.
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

/// What stands against the comparison apart from the values of its pairs. Empty if nothing does.
std::string describeGaps(const Comparison& comparison)
{
    Clauses clauses = comparison.doubts;
    if (pairsTooFew(comparison)) {
        const std::size_t paired = countPairedInA(comparison);
        clauses.insert(clauses.begin(),
                       fmt::format("the pairs cover {} of A's {}, but {}% are required", groupDigits(paired),
                                   counted(paired + comparison.onlyA.size(), "tensor"),
                                   displayNumber(100 * *comparison.options.minPaired, 6)));
    }
    return fmt::format("{}", fmt::join(clauses, "; "));
}

/// What the verdict says nothing about. Empty if it covers all of both sides.
std::string describeOmissions(const Comparison& comparison)
{
    Clauses parts;
    for (const auto& [side, tensors] : {std::pair('A', &comparison.onlyA), {'B', &comparison.onlyB}}) {
        if (!tensors->empty())
            parts.push_back(fmt::format("{} only in {}", counted(tensors->size(), "tensor"), side));
    }
    if (const auto partial = std::ranges::count_if(comparison.pairs, &TensorPair::isPartial); partial != 0)
        parts.push_back("what lies outside the common part of " + counted(partial, "pair"));
    if (const Clauses names = incidentalNamesOf(comparison); !names.empty())
        parts.push_back(fmt::format("{} that a conversion adds or drops ({})", counted(names.size(), "tensor"),
                                    displayNames(names, 2)));
    if (comparison.ignored != 0)
        parts.push_back(counted(comparison.ignored, "ignored name"));
    if (const std::optional<Mask>& mask = comparison.mask; mask && mask->hidden != 0)
        parts.push_back(fmt::format("the {} of places that the mask hides",
                                    displayShare(mask->hidden, mask->tensor->elementCount())));
    if (const std::size_t negligible = comparison.countOf(PairStatus::Negligible); negligible != 0)
        parts.push_back(counted(negligible, "near-zero pair"));
    if (const Clauses keys = keysThatDifferBetweenGgufs(comparison); !keys.empty())
        parts.push_back(fmt::format("a difference in {} ({})", counted(keys.size(), "setting"), displayNames(keys, 4)));
    if (const Clauses& files = comparison.besideModel; !files.empty())
        parts.push_back(fmt::format("{} beside the model ({})", counted(files.size(), "file"), displayNames(files, 4)));
    return listedWithAnd(parts);
}

template <class Test>
std::size_t countPairs(const Comparison& comparison, Test test)
{
    return static_cast<std::size_t>(std::ranges::count_if(comparison.pairs, test));
}

/// What it took to set the sides against each other. Empty if they were compared as they are.
std::string describeLayouts(const Comparison& comparison)
{
    Clauses clauses;
    const auto neededLayout = [](const TensorPair& pair) { return pair.needsLayout() && !pair.isConverted; };
    if (const std::size_t count = countPairs(comparison, neededLayout); count != 0)
        clauses.push_back(counted(count, "pair") + " needed a layout");
    const auto isAccepted = [](const TensorPair& pair) { return pair.metrics && !pair.layout.accepted.empty(); };
    if (const std::size_t count = countPairs(comparison, isAccepted); count != 0)
        clauses.push_back("an accepted convention was undone in " + counted(count, "pair"));
    if (const std::size_t count = countPairs(comparison, &TensorPair::isGuess); count != 0)
        clauses.push_back(counted(count, "pair") + (count == 1 ? " was" : " were") + " made by shape alone");
    const auto isByOrder = [](const TensorPair& pair) { return pair.certainty == Certainty::ByOrder; };
    if (const std::size_t count = countPairs(comparison, isByOrder); count != 0)
        clauses.push_back("the order chose among equal values in " + counted(count, "pair"));
    return listedWithAnd(clauses);
}

/// Whatever limits an all-clear goes into its headline and its sentence, since the figures are easily overlooked.
VerdictText textOfAllClear(const Comparison& comparison)
{
    VerdictText text{.headline = comparison.verdict == Verdict::Identical ? "Identical" : "Close"};
    if (std::ranges::any_of(comparison.pairs, &TensorPair::isFollowed))
        text.headline += " layer by layer";
    const std::string omissions = describeOmissions(comparison);
    if (const std::size_t unpaired = comparison.onlyA.size() + comparison.onlyB.size(); unpaired != 0)
        text.headline +=
            fmt::format(", but {} {} no partner", counted(unpaired, "tensor"), unpaired == 1 ? "has" : "have");
    else if (!omissions.empty())
        text.headline += " where compared";
    PairFinding finding = findingOfPairs(comparison);
    if (!omissions.empty())
        finding.words += ", not counting " + omissions;
    if (const std::string layouts = describeLayouts(comparison); !layouts.empty())
        finding.words += "; " + layouts;
    text.cause = sentenceOf(finding.words);
    if (const std::string hidden = describeWhatQuantizationHides(comparison); !hidden.empty())
        text.cause += ' ' + sentenceOf(hidden);
    addFigure(text, finding.numbers);
    return text;
}

/// For a verdict that its gaps make graver than its pairs would.
VerdictText textOfGaps(const Comparison& comparison)
{
    VerdictText text{.headline = pairsTooFew(comparison) ? "Different: too few tensors have a partner" : "Inconclusive",
                     .cause = sentenceOf(describeGaps(comparison))};
    const PairFinding finding = findingOfPairs(comparison);
    addFigure(text, "as for the rest, " + finding.words);
    addFigure(text, finding.numbers);
    return text;
}

VerdictText textOfChangeOrDrift(const Comparison& comparison)
{
    const PairFinding finding = findingOfPairs(comparison);
    VerdictText text{.headline = "Drift", .cause = sentenceOf(finding.words)};
    const std::size_t partial = countPairs(comparison, &TensorPair::differsOnlyAsPart);
    if (partial != 0 && partial == comparison.countOf(PairStatus::Changed))
        text.headline = fmt::format("Different: {} only in part",
                                    partial == 1 ? "1 pair agrees" : counted(partial, "pair") + " agree");
    else if (comparison.verdict == Verdict::Different)
        text.headline = fmt::format("Different: {} of {} changed", groupDigits(comparison.countOf(PairStatus::Changed)),
                                    counted(countOfReadPairs(comparison), "tensor"));
    else if (const TensorPair* tie = comparison.inconclusiveTie(); tie != nullptr)
        text.headline = fmt::format("Inconclusive: a near tie{} at {}",
                                    namesARouter(tie->name()) ? " in expert routing" : "", tie->name());
    addFigure(text, finding.numbers);
    return text;
}

std::string whyNothingIsCompared(const Comparison& comparison)
{
    if (!comparison.pairs.empty())
        return "No pair could be read.";
    if (comparison.onlyA.empty() && comparison.onlyB.empty())
        return "No tensor is selected.";
    return "The two sides have no tensor name in common, so pair them by rename rules or by their values.";
}

/// For any verdict but an all-clear.
VerdictText textOfTrouble(const Comparison& comparison)
{
    if (countOfReadPairs(comparison) == 0)
        return {"Nothing to compare", whyNothingIsCompared(comparison)};
    if (comparison.verdict != verdictOfPairs(comparison))
        return textOfGaps(comparison);
    VerdictText text = comparison.firstDivergence
                           ? textOfDivergence(comparison, comparison.pairs[*comparison.firstDivergence])
                           : textOfChangeOrDrift(comparison);
    if (const std::string gaps = describeGaps(comparison); !gaps.empty())
        addFigure(text, "also, " + gaps);
    return text;
}

std::string describeRule(const Comparison& comparison)
{
    std::string rule(nameOf(comparison.rule));
    if (comparison.rule == Rule::Allclose)
        rule += fmt::format(" (atol {}, rtol {})", displayExactNumber(comparison.options.atol.value_or(defaultAtol)),
                            displayExactNumber(comparison.options.rtol.value_or(defaultRtol)));
    return fmt::format("rule: {}, {}, {} order{}", rule, nameOf(comparison.precision),
                       comparison.orderIsRecorded ? "recorded" : "guessed", comparison.isFollowed ? ", following" : "");
}

std::string describeHighestBars(const Comparison& comparison)
{
    const ErrorBars bars = highestBars(comparison);
    const std::string inAttention =
        bars.attention > bars.ordinary ? fmt::format(", or {} in attention,", displayNumber(bars.attention, 2)) : "";
    return fmt::format("errors under {}{} can pass unseen", displayNumber(bars.ordinary, 2), inAttention);
}

/// What the rule for activations can miss, and what it can mistake for a bug.
void addBlindSpots(VerdictText& text, const Comparison& comparison)
{
    const TensorPair* first = comparison.firstDivergence ? &comparison.pairs[*comparison.firstDivergence] : nullptr;
    const bool isNoiseStated = first != nullptr && isJudgedByNoise(*first);
    // Where all values are equal there is no noise to hide in.
    if (countOfReadPairs(comparison) == comparison.countOf(PairStatus::Identical))
        return;
    if (!isNoiseStated)
        addFigure(text, describeHighestBars(comparison));
    if (first != nullptr && !first->cause && !first->differsOnlyAsPart)
        addFigure(text, "padding, or routing that was not recorded, can look like a bug");
}

} // namespace

VerdictText verdictText(const Comparison& comparison)
{
    const bool isAllClear = comparison.verdict.value() <= Verdict::Close && countOfReadPairs(comparison) != 0;
    VerdictText text = isAllClear ? textOfAllClear(comparison) : textOfTrouble(comparison);
    if (!isAllClear) {
        addFigure(text, describeLayouts(comparison));
        addFigure(text, describeWhatQuantizationHides(comparison));
        if (const std::string omissions = describeOmissions(comparison); !omissions.empty())
            addFigure(text, "left out: " + omissions);
    }
    addFigure(text, describeWorstQuantization(comparison));
    addFigure(text, describeConversion(comparison));
    addFigure(text, describeRule(comparison));
    if (comparison.onlyA.empty() && comparison.onlyB.empty() && incidentalNamesOf(comparison).empty())
        addFigure(text, "none unpaired");
    if (comparison.rule == Rule::Activations)
        addBlindSpots(text, comparison);
    if (isAllClear && std::ranges::any_of(comparison.pairs, &TensorPair::isFollowed))
        addFigure(text,
                  "only a run that does not follow shows how errors add up, or that one layer overwrites another");
    return text;
}

std::string describeDivergence(const Comparison& comparison, const TensorPair& pair)
{
    if (pair.cause)
        return pair.cause->detail;
    const bool isJump = comparison.rule == Rule::Activations && isJudgedByNoise(pair);
    return isJump ? "the error jumps" : findingOfDivergence(comparison, pair).words;
}

std::string causeSentence(const Cause& cause)
{
    if (cause.kind == CauseKind::NearTie)
        return sentenceOf("a near tie, and no bug: " + cause.detail);
    // Where a difference lies is a finding, and no guess at what made it.
    return sentenceOf(cause.kind == CauseKind::Localized ? cause.detail : "likely cause: " + cause.detail);
}

std::string describeErrorLeft(const Cause& cause)
{
    const std::string error = displayNumber(cause.relL2After, 2);
    if (cause.kind == CauseKind::NearTie)
        return "error of the scores: " + error;
    if (cause.kind == CauseKind::Localized)
        return "error elsewhere: " + error;
    return (cause.undone ? "error once undone: " : "the cause explains a sample of B to within ") + error;
}

} // namespace tl
