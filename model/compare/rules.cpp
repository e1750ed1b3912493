#include "model/compare/rules.h"

#include "model/compare/coverage.h"
#include "model/compare/precision.h"
#include "model/core/error.h"

#include <algorithm>
#include <cmath>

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

bool isWithinLimit(const TensorPair& pair)
{
    return pair.limit && pair.plottedError() <= *pair.limit;
}

PairStatus weightStatus(const TensorPair& pair)
{
    if (pair.error)
        return PairStatus::Unreadable;
    if (pair.metrics && pair.metrics->cast == CastOutcome::Faithful)
        return PairStatus::Cast;
    if (pair.metrics && pair.metrics->identical())
        return PairStatus::Identical;
    return isWithinLimit(pair) ? PairStatus::Close : PairStatus::Changed;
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
        pair.limit ? isWithinLimit(pair) : rule == Rule::Allclose && pair.metrics->outsideTolerance == 0;
    return passes ? PairStatus::Close : PairStatus::Changed;
}

void markFirstDivergence(Comparison& comparison, std::size_t position)
{
    comparison.pairs[position].status = PairStatus::Diverges;
    comparison.firstDivergence = position;
    comparison.lastGood = position == 0 ? std::nullopt : std::optional(position - 1);
}

double medianRms(const Comparison& comparison)
{
    std::vector<double> values;
    for (const TensorPair& pair : comparison.pairs) {
        if (pair.metrics && isFloat(pair.a->dtype))
            values.push_back(pair.metrics->rmsA);
    }
    std::ranges::sort(values);
    return values.empty() ? 0 : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Walks the steps in order, looking for the first error that is far above both the noise and all before it.
class ActivationWalk {
public:
    explicit ActivationWalk(Comparison& comparison)
        : m_comparison(comparison),
          m_noise(noiseOf(comparison.precision)),
          m_negligibleRms(std::min(m_noise.tolerance / 100 * medianRms(comparison), 1e-6)),
          m_involvesHookDump(involvesHookDump(comparison))
    {
    }

    void run()
    {
        std::vector<TensorPair>& pairs = m_comparison.pairs;
        for (std::size_t begin = 0, end = 0; begin < pairs.size(); begin = end) {
            while (end < pairs.size() && pairs[end].step == pairs[begin].step)
                ++end;
            judgeStep(begin, end);
        }
    }

private:
    struct Errors {
        double overall = 0;
        double row = 0;
    };

    /// A difference that no rounding explains counts as an infinite error.
    static bool differsOutright(const TensorPair& pair)
    {
        const bool exact = isInteger(pair.a->dtype) || isInteger(pair.b->dtype);
        return !pair.metrics || pair.metrics->nonFiniteDifferences != 0 || (exact && !pair.metrics->identical());
    }

    static Errors errorsOf(const TensorPair& pair)
    {
        if (!pair.metrics || differsOutright(pair))
            return {HUGE_VAL, HUGE_VAL};
        return {pair.metrics->relL2, pair.metrics->worstRow};
    }

    /// The status of a pair that takes no part in the walk.
    std::optional<PairStatus> settledStatus(const TensorPair& pair) const
    {
        if (pair.error)
            return PairStatus::Unreadable;
        if (pair.metrics && pair.metrics->identical())
            return PairStatus::Identical;
        if (isWithinLimit(pair))
            return PairStatus::Close;
        if (!pair.metrics || differsOutright(pair) || pair.limit)
            return std::nullopt;
        return isNegligible(*pair.metrics) ? std::optional(PairStatus::Negligible) : std::nullopt;
    }

    bool isNegligible(const PairMetrics& metrics) const
    {
        // Tiny activations may well vanish in a narrow dtype, but the tiny values of a checkpoint are there to be kept.
        const bool isLost = metrics.cast == CastOutcome::Ruinous && !m_involvesHookDump;
        return std::max(metrics.rmsA, metrics.rmsB) < m_negligibleRms && metrics.fills.error <= m_noise.tolerance &&
               !isLost;
    }

    void judgeStep(std::size_t begin, std::size_t end)
    {
        std::vector<TensorPair>& pairs = m_comparison.pairs;
        Errors largest;
        std::size_t worstOverall = begin;
        std::size_t worstByRow = begin;
        std::optional<std::size_t> overLimit;
        Errors tolerated;
        for (std::size_t i = begin; i < end; ++i) {
            const Errors errors = settledStatus(pairs[i]) ? Errors{} : errorsOf(pairs[i]);
            overLimit = pairs[i].limit && !settledStatus(pairs[i]) && !overLimit ? i : overLimit;
            if (isWithinLimit(pairs[i]))
                tolerated = {std::max(tolerated.overall, pairs[i].metrics->relL2),
                             std::max(tolerated.row, pairs[i].metrics->worstRow)};
            worstOverall = errors.overall > largest.overall ? i : worstOverall;
            worstByRow = errors.row > largest.row ? i : worstByRow;
            largest = {std::max(largest.overall, errors.overall), std::max(largest.row, errors.row)};
        }
        const bool overallJumps = largest.overall > m_noise.tolerance && largest.overall > 4 * m_earlier.overall;
        const bool rowJumps = largest.row > 4 * m_noise.tolerance && largest.row > 8 * m_earlier.row;
        if (!m_comparison.firstDivergence)
            m_noiseSoFar = std::max(m_noise.tolerance, 4 * m_earlier.overall);
        if (!m_comparison.firstDivergence && (overallJumps || rowJumps || overLimit)) {
            m_comparison.firstDivergence = overLimit;
            if (overallJumps || rowJumps)
                m_comparison.firstDivergence = overallJumps ? worstOverall : worstByRow;
            for (std::size_t i = 0; i < begin; ++i)
                m_comparison.lastGood = pairs[i].error ? m_comparison.lastGood : i;
        }
        // An error that a limit allows spreads downstream like any other.
        m_earlier = {std::max({m_earlier.overall, largest.overall, tolerated.overall}),
                     std::max({m_earlier.row, largest.row, tolerated.row})};
        m_ceiling = std::max(m_ceiling, 4 * tolerated.overall);
        for (std::size_t i = begin; i < end; ++i) {
            pairs[i].status = i == m_comparison.firstDivergence ? PairStatus::Diverges : statusOf(pairs[i]);
            pairs[i].noise = m_noiseSoFar;
        }
    }

    PairStatus statusOf(const TensorPair& pair) const
    {
        if (const auto settled = settledStatus(pair))
            return *settled;
        if (m_comparison.firstDivergence)
            return errorsOf(pair).overall > m_noise.tolerance ? PairStatus::Downstream : PairStatus::Close;
        return errorsOf(pair).overall > m_ceiling ? PairStatus::Drift : PairStatus::Close;
    }

    Comparison& m_comparison;
    NoiseLevel m_noise;
    double m_negligibleRms;
    bool m_involvesHookDump;
    Errors m_earlier;
    double m_ceiling = m_noise.ceiling;
    /// The relative error that passes, up to the first divergence.
    double m_noiseSoFar = 0;
};

/// A part that agrees is still a difference, but it must not hide a real one that comes after it.
void failPartialPairs(Comparison& comparison)
{
    for (std::size_t i = 0; i < comparison.pairs.size(); ++i) {
        TensorPair& pair = comparison.pairs[i];
        if (!pair.isPartial || pair.status > PairStatus::Drift)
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
        ActivationWalk(comparison).run();
    } else {
        for (std::size_t i = 0; i < comparison.pairs.size(); ++i) {
            TensorPair& pair = comparison.pairs[i];
            pair.noise = noiseOf(comparison.precision).tolerance;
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
