#include "model/compare/verdict_text.h"

#include "model/compare/activation_walk.h"
#include "model/compare/converted_pairs.h"
#include "model/compare/coverage.h"
#include "model/compare/near_ties.h"
#include "model/compare/pair_findings.h"
#include "model/compare/precision.h"
#include "model/compare/quantization.h"
#include "model/compare/rules.h"
#include "model/compare/value_checks.h"
#include "model/compare/verdict_scope.h"
#include "model/core/display.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl {
namespace {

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
    const std::size_t partial = std::ranges::count_if(comparison.pairs, &TensorPair::differsOnlyAsPart);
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
