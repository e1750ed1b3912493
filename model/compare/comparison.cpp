#include "model/compare/comparison.h"

#include "model/compare/alignment.h"
#include "model/compare/precision.h"
#include "model/compare/rules.h"
#include "model/compare/value_checks.h"
#include "model/core/display.h"
#include "model/reduce/reducer.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

void measureAligned(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
{
    const Tensor& a = *pair.a;
    const Tensor& b = *pair.b;
    const bool isMasked = comparison.mask != nullptr && maskFits(*comparison.mask, a);
    const auto badness = [](const PairMetrics& metrics) {
        return std::pair(metrics.nonFiniteDifferences, metrics.relL2);
    };
    std::vector<std::size_t> best;
    for (const std::vector<std::size_t>& permutation : permutationsBetween(a.shape, b.shape)) {
        pair.permutation = permutation;
        const PairMetrics metrics = measurePair(alignedSides(comparison, pair), reducer, stop);
        if (!pair.metrics || badness(metrics) < badness(*pair.metrics))
            std::tie(pair.metrics, best) = std::pair(metrics, permutation);
    }
    pair.permutation = best;

    const std::string shapes = a.shape == b.shape ? "" : displayList(a.shape) + " against " + displayList(b.shape);
    if (!pair.metrics)
        return pair.notes.push_back("shapes differ: " + shapes);
    if (!best.empty())
        pair.notes.push_back(fmt::format("axes of B permuted by {}: {}", displayList(best), shapes));
    else if (!shapes.empty())
        pair.notes.push_back("size-1 axes dropped: " + shapes);
    if (isMasked)
        pair.notes.push_back("masked by " + comparison.mask->name);

    PairMetrics& metrics = *pair.metrics;
    metrics.grainA = grainOf(a, stop);
    metrics.grainB = grainOf(b, stop);
    if (a.dtype != b.dtype)
        metrics.equalOnceCast = equalOnceCast(alignedSides(comparison, pair), a.dtype, b.dtype, stop);
    if (comparison.rule == Rule::Allclose && !metrics.identical()) {
        metrics.outsideTolerance =
            countOutsideTolerance(alignedSides(comparison, pair), comparison.options.atol.value_or(defaultAtol),
                                  comparison.options.rtol.value_or(defaultRtol), stop);
        if (metrics.outsideTolerance != 0)
            pair.notes.push_back(counted(metrics.outsideTolerance, "value") + " outside the tolerance");
    }
    if (metrics.nonFiniteDifferences != 0)
        pair.notes.push_back("NaN or Inf differs in " + counted(metrics.nonFiniteDifferences, "place"));
}

void measure(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
try {
    for (const ErrorLimit& limit : comparison.options.limits) {
        if (matchesGlob(limit.pattern, pair.a->name) || matchesGlob(limit.pattern, pair.b->name))
            pair.limit = limit.relL2;
    }
    if (pair.limit)
        pair.notes.push_back("limit " + displayNumber(*pair.limit));
    if (!pair.a->unavailable.empty())
        throw Error(pair.a->unavailable, comparison.a->path, pair.a->name);
    if (!pair.b->unavailable.empty())
        throw Error(pair.b->unavailable, comparison.b->path, pair.b->name);
    measureAligned(pair, comparison, reducer, stop);
} catch (const DeviceError&) {
    throw;
} catch (const Error& error) {
    pair.metrics.reset();
    pair.error = error;
    pair.notes.push_back(error.cause());
}

} // namespace

std::string_view nameOf(Verdict verdict)
{
    constexpr std::array<std::string_view, 4> names{"identical", "close", "drift", "different"};
    return names[static_cast<std::size_t>(verdict)];
}

std::string_view nameOf(PairStatus status)
{
    constexpr std::array<std::string_view, 10> names{"pending", "identical",  "negligible", "cast",     "close",
                                                     "drift",   "downstream", "changed",    "diverges", "unreadable"};
    return names[static_cast<std::size_t>(status)];
}

std::string TensorPair::notesText() const
{
    std::string text;
    for (const std::string& note : notes)
        text += (text.empty() ? "" : "; ") + note;
    return text;
}

std::size_t Comparison::countOf(PairStatus status) const
{
    return static_cast<std::size_t>(std::ranges::count(pairs, status, &TensorPair::status));
}

void evaluate(Comparison& comparison, Reducer& reducer, Progress& progress, const std::stop_token& stop,
              const PairMeasured& report)
{
    for (const TensorPair& pair : comparison.pairs)
        progress.expect(pair.a->elementCount());
    parallelFor(comparison.pairs.size(), stop, [&](std::uint64_t i) {
        measure(comparison.pairs[i], comparison, reducer, stop);
        progress.advance(comparison.pairs[i].a->elementCount());
        if (report)
            report(i, comparison.pairs[i]);
    });
    comparison.precision = comparison.options.precision.value_or(inferPrecision(comparison));
    judge(comparison);
    if (comparison.firstDivergence) {
        TensorPair& pair = comparison.pairs[*comparison.firstDivergence];
        pair.cause = explain(comparison, pair, reducer, stop);
    }
}

AlignedPair alignedSides(const Comparison& comparison, const TensorPair& pair)
{
    AlignedPair sides{*pair.a, alignedTo(pair.a->shape, *pair.b, pair.permutation)};
    if (comparison.mask != nullptr && maskFits(*comparison.mask, *pair.a))
        return {maskedTensor(sides.a, *comparison.mask), maskedTensor(sides.b, *comparison.mask), true};
    return sides;
}

std::shared_ptr<const Cause> explain(const Comparison& comparison, const TensorPair& pair, Reducer& reducer,
                                     const std::stop_token& stop)
{
    if (!pair.needsExplaining() || pair.a->elementCount() != pair.b->elementCount())
        return nullptr;
    const double noise = isInteger(pair.a->dtype) && isInteger(pair.b->dtype) ? 0 : pair.noise;
    std::optional<Cause> cause = pair.metrics
                                     ? findCause(alignedSides(comparison, pair), *pair.metrics, noise, reducer, stop)
                                     : findReshape(*pair.a, *pair.b, noise, reducer, stop);
    return cause ? std::make_shared<const Cause>(std::move(*cause)) : nullptr;
}

} // namespace tl
