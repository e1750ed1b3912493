#include "model/compare/rules.h"

#include "model/compare/activation_walk.h"
#include "model/compare/coverage.h"
#include "model/compare/precision.h"
#include "model/compare/quantization.h"
#include "model/core/display.h"
#include "model/core/error.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

bool looksLikeWeight(std::string_view name)
{
    constexpr std::array<std::string_view, 15> words{"weight",     "bias",
                                                     "running_",   "num_batches_tracked",
                                                     "exp_avg",    "momentum_buffer",
                                                     "square_avg", "step",
                                                     "gamma",      "beta",
                                                     "kernel",     "scale",
                                                     "inv_freq",   "cls_token",
                                                     "pos_embed"};
    const std::string_view leaf = name.substr(name.rfind('.') + 1);
    if (leaf.starts_with("step") && !leaf.ends_with("step") &&
        leaf.find_first_of("0123456789") != std::string_view::npos)
        return false; // It is from a step of a generation, as `step3/attn` is.
    // Activations such as `attn_weights` and `q_scaled` only contain one of the words.
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return leaf.starts_with(word) || leaf.ends_with(word); });
}

PairStatus weightStatus(const TensorPair& pair)
{
    if (pair.error)
        return PairStatus::Unreadable;
    if (pair.metrics && pair.metrics->cast == CastOutcome::Faithful)
        return PairStatus::Cast;
    if (pair.metrics && pair.metrics->identical())
        return PairStatus::Identical;
    if (pair.limit)
        return pair.isWithinLimit() ? PairStatus::Close : PairStatus::Changed;
    return isOnlyQuantized(pair) ? PairStatus::Quantized : PairStatus::Changed;
}

/// For `Exact` and `Allclose`.
PairStatus strictStatus(const TensorPair& pair, Rule rule)
{
    if (pair.error)
        return PairStatus::Unreadable;
    if (!pair.metrics || pair.metrics->nonFiniteDifferences != 0)
        return PairStatus::Changed;
    if (pair.metrics->identical())
        return PairStatus::Identical;
    const bool passes =
        pair.limit ? pair.isWithinLimit() : rule == Rule::Allclose && pair.metrics->outsideTolerance == 0;
    return passes ? PairStatus::Close : PairStatus::Changed;
}

void markFirstDivergence(Comparison& comparison, std::size_t position)
{
    comparison.pairs[position].status = PairStatus::Diverges;
    comparison.firstDivergence = position;
    comparison.divergences = {position};
    comparison.lastGood = position == 0 ? std::nullopt : std::optional(position - 1);
}

/// A part that agrees is still a difference, but it must not hide a real one that comes after it.
void failPartialPairs(Comparison& comparison)
{
    for (std::size_t i = 0; i < comparison.pairs.size(); ++i) {
        TensorPair& pair = comparison.pairs[i];
        if (!pair.isPartial || pair.dropsPadding || pair.isPassedOver || pair.status > PairStatus::Drift)
            continue;
        pair.differsOnlyAsPart = true;
        pair.status = PairStatus::Changed;
        if (comparison.rule != Rule::Weights && !comparison.firstDivergence)
            markFirstDivergence(comparison, i);
    }
}

} // namespace

bool involvesHookDump(const Comparison& comparison)
{
    return comparison.a->metadata.child(orderKey) != nullptr || comparison.b->metadata.child(orderKey) != nullptr;
}

Rule defaultRule(const Comparison& comparison)
{
    const auto weights = std::ranges::count_if(comparison.pairs, looksLikeWeight, &TensorPair::nameA);
    return !involvesHookDump(comparison) && 2 * weights > std::ssize(comparison.pairs) ? Rule::Weights
                                                                                       : Rule::Activations;
}

bool holdsWeights(const Comparison& comparison)
{
    const auto isMostlyWeights = [](const Checkpoint& side) {
        return 2 * std::ranges::count_if(side.tensors, looksLikeWeight, &Tensor::name) > std::ssize(side.tensors);
    };
    return !involvesHookDump(comparison) && (isMostlyWeights(*comparison.a) || isMostlyWeights(*comparison.b));
}

void findWhetherFollowed(Comparison& comparison)
{
    std::size_t followed = 0;
    std::size_t outputs = 0;
    for (const TensorPair& pair : comparison.pairs) {
        followed += pair.isFollowed() ? 1 : 0;
        // A recorder replaces neither inputs nor gradients.
        const bool isOutput =
            !mentions(pair.nameB() + '.', {"inputs.", "inputs#", ".input.", ".input#", ".grad.", ".grad#"});
        outputs += pair.isFollowed() || isOutput ? 1 : 0;
    }
    comparison.isFollowed = followed != 0 && 2 * followed >= outputs;
    if (followed != 0 && !comparison.isFollowed)
        comparison.warnings.push_back(
            fmt::format("only {} of {} followed the reference, so all are judged as in a plain run",
                        groupDigits(followed), counted(outputs, "pair")));
}

Verdict verdictOfPairs(const Comparison& comparison)
{
    const std::size_t judged = comparison.pairs.size() - comparison.countOf(PairStatus::Unreadable);
    if (judged == 0 || comparison.firstDivergence || comparison.countOf(PairStatus::Changed) != 0)
        return Verdict::Different;
    if (comparison.countOf(PairStatus::Drift) != 0)
        return Verdict::Drift;
    return comparison.countOf(PairStatus::Identical) == judged ? Verdict::Identical : Verdict::Close;
}

void judge(Comparison& comparison)
{
    if (comparison.rule == Rule::Activations) {
        walkActivations(comparison);
    } else {
        for (std::size_t i = 0; i < comparison.pairs.size(); ++i) {
            TensorPair& pair = comparison.pairs[i];
            pair.noise = noiseOf(comparison.precision).tolerance;
            if (comparison.rule == Rule::Weights)
                pair.noise = std::max(pair.noise, errorExplainedByQuantization(pair));
            pair.status = comparison.rule == Rule::Weights ? weightStatus(pair) : strictStatus(pair, comparison.rule);
            if (comparison.rule != Rule::Weights && pair.status == PairStatus::Changed && !comparison.firstDivergence)
                markFirstDivergence(comparison, i);
        }
    }
    if (!comparison.options.allowsMissing)
        failPartialPairs(comparison);
    comparison.doubts = doubtsAbout(comparison);
    comparison.verdict = verdictOfPairs(comparison);
    if (!comparison.doubts.empty())
        comparison.verdict = std::max(*comparison.verdict, Verdict::Drift);
    if (pairsTooFew(comparison))
        comparison.verdict = Verdict::Different;
}

} // namespace tl
