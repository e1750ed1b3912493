#include "model/compare/activation_walk.h"

#include "model/compare/precision.h"
#include "model/compare/rules.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include <algorithm>

// docs/find-every-bug-of-a-port.md states this rule, and why its numbers are what they are.

namespace tl {
namespace {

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

bool differsInIntegers(const TensorPair& pair)
{
    return pair.metrics && pair.involvesIntegers() && !pair.metrics->identical();
}

bool differsOutright(const TensorPair& pair)
{
    return !pair.metrics || pair.metrics->nonFiniteDifferences != 0 || differsInIntegers(pair);
}

std::uint64_t rowCountOf(const TensorPair& pair)
{
    const Shape shape = pair.comparedShape();
    return elementsOf(shape) / rowLengthOf(shape);
}

/// These lie in an attention module, but before the softmax that amplifies.
bool projectsIntoAttention(const TensorPair& pair)
{
    const std::string lastPart = asciiLower(pair.nameA().substr(pair.nameA().rfind('.') + 1));
    const std::string_view leaf = std::string_view(lastPart).substr(0, lastPart.find('#'));
    constexpr std::array<std::string_view, 11> projections{"q_proj", "k_proj", "v_proj", "query", "key", "value",
                                                           "qkv",    "c_attn", "wq",     "wk",    "wv"};
    return std::ranges::find(projections, leaf) != projections.end();
}

/// The measures that the walk goes by.
struct WalkErrors {
    double overall = 0;
    double row = 0;
    double medianRow = 0;

    void raiseTo(const WalkErrors& other)
    {
        *this = {std::max(overall, other.overall), std::max(row, other.row), std::max(medianRow, other.medianRow)};
    }
};

WalkErrors walkErrorsOf(const TensorPair& pair)
{
    // The error of a short row is the mean of few, so it strays further.
    constexpr std::uint64_t shortRow = 32;
    const PairMetrics& metrics = pair.metrics.value();
    const double allowance = rowLengthOf(pair.comparedShape()) < shortRow ? 4 : 1;
    return {metrics.relL2, metrics.worstRowAmongNonzero / allowance, metrics.medianRow};
}

/// What an error must exceed, however little it may have inherited.
ErrorBars lowestBars(double tolerance, bool isAlone)
{
    return {.ordinary = (isAlone ? 2 : 3) * tolerance, .attention = 8 * tolerance};
}

/// Walks the steps in order, looking for errors that are far above both the noise and all that they may inherit.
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
            // Following leaves a block's pairs nothing to inherit from each other, so their order does not matter.
            end = begin + 1;
            while (!m_comparison.isFollowed && end < pairs.size() && pairs[end].step == pairs[begin].step)
                ++end;
            judgeStep(begin, end);
        }
        if (m_comparison.divergences.empty())
            markDriftAtTheEnd();
        std::ranges::stable_sort(m_comparison.divergences, std::greater<>(),
                                 [&](std::size_t i) { return gravityOf(pairs[i]); });
    }

private:
    static double gravityOf(const TensorPair& pair) { return differsOutright(pair) ? HUGE_VAL : pair.metrics->relL2; }

    bool hasDiverged() const { return m_comparison.firstDivergence.has_value(); }
    /// The side goes on with the reference's values, so nothing inherits this pair's error.
    bool endsHere(const TensorPair& pair) const { return m_comparison.isFollowed && pair.isFollowed(); }

    /// The status of a pair that takes no part in the walk.
    std::optional<PairStatus> settledStatus(const TensorPair& pair) const
    {
        if (pair.error)
            return PairStatus::Unreadable;
        if (pair.metrics && pair.metrics->identical())
            return PairStatus::Identical;
        if (pair.isWithinLimit())
            return PairStatus::Close;
        if (differsOutright(pair) || pair.limit)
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

    /// Once the sides route differently, an expert's tensors hold other tokens on each.
    bool holdsOtherTokens(const TensorPair& pair) const
    {
        if (!m_routedRows || pair.error)
            return false;
        if (!pair.metrics || pair.isPartial)
            return pair.a->elementCount() != pair.b->elementCount();
        if (pair.metrics->nonFiniteDifferences != 0 || pair.involvesIntegers())
            return false;
        // An expert that gets every token has as many rows as the router, but may have them in another order.
        return rowCountOf(pair) != m_routedRows || mentions(asciiLower(pair.nameA()), {"experts."});
    }

    bool jumps(const TensorPair& pair) const
    {
        const double t = m_noise.tolerance;
        const WalkErrors errors = walkErrorsOf(pair);
        // The tokens that went another way differ wholly, and the others must still agree.
        if (m_routedRows)
            return errors.medianRow > std::max(8 * t, 4 * m_earlier.medianRow);
        const bool isAlone = m_comparison.isFollowed && m_earlier.overall <= t;
        const ErrorBars bars = lowestBars(t, isAlone);
        if (!isAttention(pair) || (isAlone && projectsIntoAttention(pair)))
            return errors.overall > std::max(bars.ordinary, 4 * m_earlier.overall) ||
                   errors.row > std::max(4 * t, 8 * m_earlier.row);
        // Rounding does not push all rows the same way, as a lost bias does.
        const bool looksLikeRounding = pair.metrics->sharedError < 0.25;
        return errors.overall > std::max(looksLikeRounding ? bars.attention : bars.ordinary, 8 * m_earlier.overall) ||
               errors.row > std::max(32 * t, 8 * m_earlier.row);
    }

    bool diverges(const TensorPair& pair) const
    {
        if (settledStatus(pair) || m_hasMetNonFinite || pair.isNearTie())
            return false;
        if (pair.cause)
            return true;
        if (holdsOtherTokens(pair))
            return false;
        // Any error may change a choice, so only the first such change says something.
        if (differsInIntegers(pair))
            return m_comparison.isFollowed ? !m_routedRows : !hasDiverged() && !m_routedRows;
        return differsOutright(pair) || pair.limit || jumps(pair);
    }

    void judgeStep(std::size_t begin, std::size_t end)
    {
        std::vector<TensorPair>& pairs = m_comparison.pairs;
        std::optional<std::size_t> gravest;
        for (std::size_t i = begin; i < end; ++i) {
            if (diverges(pairs[i]) && (!gravest || gravityOf(pairs[i]) > gravityOf(pairs[*gravest])))
                gravest = i;
        }
        const double noise = std::max(noiseOfAPair(m_comparison), 4 * m_earlier.overall);
        if (!hasDiverged() || m_comparison.isFollowed)
            m_inheritedNoise = noise;
        if (gravest)
            noteDivergence(*gravest, begin);
        for (std::size_t i = begin; i < end; ++i) {
            TensorPair& pair = pairs[i];
            pair.isPassedOver = i != gravest && holdsOtherTokens(pair);
            pair.status = i == gravest ? PairStatus::Diverges : statusOf(pair);
            pair.noise = i == gravest ? noise : m_inheritedNoise;
            if (i != gravest && !pair.isNearTie())
                pair.cause = nullptr;
            if (pair.isPassedOver && pair.status > PairStatus::Close && !hasDiverged())
                pair.notes.emplace_back("not judged, since the sides may hold other tokens here after the near tie");
        }
        for (std::size_t i = begin; i < end; ++i)
            passOn(pairs[i]);
    }

    void noteDivergence(std::size_t position, std::size_t stepBegin)
    {
        m_comparison.divergences.push_back(position);
        if (hasDiverged())
            return;
        m_comparison.firstDivergence = position;
        for (std::size_t i = 0; i < stepBegin; ++i) {
            const TensorPair& pair = m_comparison.pairs[i];
            if (!pair.error && !pair.isPassedOver && !pair.isNearTie())
                m_comparison.lastGood = i;
        }
    }

    /// Notes what later pairs may inherit from this one.
    void passOn(const TensorPair& pair)
    {
        if (endsHere(pair)) {
            m_earlier = {};
            m_routedRows.reset();
            m_hasMetNonFinite = false;
            m_mayInherit = false;
            return;
        }
        m_mayInherit |= pair.status == PairStatus::Diverges;
        if (pair.isWithinLimit()) {
            // An error that a limit allows spreads downstream like any other.
            m_earlier.raiseTo(walkErrorsOf(pair));
            m_tolerated = std::max(m_tolerated, pair.metrics->relL2);
        } else if (settledStatus(pair) || pair.isPassedOver || !pair.metrics) {
            return;
        } else if (pair.metrics->nonFiniteDifferences != 0) {
            m_hasMetNonFinite = true;
        } else if (differsInIntegers(pair)) {
            m_routedRows = m_routedRows.value_or(rowCountOf(pair));
        } else {
            m_earlier.raiseTo(walkErrorsOf(pair));
        }
    }

    double ceiling() const { return std::max(m_noise.ceiling, 4 * m_tolerated); }

    PairStatus statusOf(const TensorPair& pair) const
    {
        if (const auto settled = settledStatus(pair))
            return *settled;
        if (pair.isNearTie() && endsHere(pair))
            return PairStatus::Close;
        if (m_comparison.isFollowed ? m_mayInherit : hasDiverged())
            return gravityOf(pair) > m_noise.tolerance ? PairStatus::Downstream : PairStatus::Close;
        if (pair.isPassedOver)
            return gravityOf(pair) > m_noise.tolerance || pair.isPartial ? PairStatus::Drift : PairStatus::Close;
        const bool accumulates = !endsHere(pair) || m_routedRows;
        return accumulates && gravityOf(pair) > 4 * ceiling() ? PairStatus::Drift : PairStatus::Close;
    }

    /// An error may pass the ceiling on the way and shrink again, but what comes out must be under it.
    void markDriftAtTheEnd()
    {
        std::optional<std::size_t> lastStep;
        for (auto pair = m_comparison.pairs.rbegin(); pair != m_comparison.pairs.rend(); ++pair) {
            if (!pair->metrics || pair->involvesIntegers() || pair->status == PairStatus::Negligible)
                continue;
            if (lastStep.value_or(pair->step) != pair->step)
                return;
            lastStep = pair->step;
            if (!settledStatus(*pair) && !endsHere(*pair) && pair->metrics->relL2 > ceiling())
                pair->status = PairStatus::Drift;
        }
    }

    Comparison& m_comparison;
    NoiseLevel m_noise;
    double m_negligibleRms;
    bool m_involvesHookDump;
    /// The largest errors that the next pair may inherit.
    WalkErrors m_earlier;
    /// The largest error that a limit has allowed.
    double m_tolerated = 0;
    /// The relative error that passed, up to the first divergence.
    double m_inheritedNoise = 0;
    /// The number of rows of the first integers that differ.
    std::optional<std::uint64_t> m_routedRows;
    bool m_hasMetNonFinite = false;
    /// A pair has diverged, and was not replaced by the reference's.
    bool m_mayInherit = false;
};

} // namespace

bool isAttention(const TensorPair& pair)
{
    const std::string name = asciiLower(pair.nameA());
    // As in flatten, scatter and pattern.
    const bool isOtherWord = mentions(name, {"flatt", "atter"}) && !mentions(name, {"attn", "attention"});
    return mentions(name, {"att"}) && !isOtherWord && !mentions(name, {"norm"});
}

void walkActivations(Comparison& comparison)
{
    ActivationWalk(comparison).run();
}

ErrorBars highestBars(const Comparison& comparison)
{
    const NoiseLevel level = noiseOf(comparison.precision);
    // A pair's noise is four times the largest error before it, once that is above the floor.
    double noise = 0;
    for (const TensorPair& pair : comparison.pairs)
        noise = std::max(noise, pair.noise);
    const ErrorBars lowest = lowestBars(level.tolerance, comparison.isFollowed);
    const ErrorBars bars{std::max(lowest.ordinary, noise), std::max(lowest.attention, 2 * noise)};
    if (comparison.isFollowed || !comparison.options.limits.empty())
        return bars;
    // Anything higher is drift.
    return {std::min(bars.ordinary, 4 * level.ceiling), std::min(bars.attention, 4 * level.ceiling)};
}

} // namespace tl
