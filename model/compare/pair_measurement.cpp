#include "model/compare/pair_measurement.h"

#include "model/compare/alignment.h"
#include "model/compare/fills.h"
#include "model/compare/paired_values.h"
#include "model/compare/value_checks.h"
#include "model/core/display.h"
#include "model/reduce/reducer.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <fmt/core.h>
#include <random>

namespace tl {
namespace {

/// How badly an order of axes fits.
struct Misfit {
    std::uint64_t nonFiniteDifferences = 0;
    double relL2 = 0;

    auto operator<=>(const Misfit&) const = default;
};

struct AxisCandidate {
    std::vector<std::size_t> permutation;
    /// Where no sample was taken this shows no error, so the candidate is measured in full.
    Misfit sampled;
};

Misfit misfitOf(const PairMetrics& metrics)
{
    return {metrics.nonFiniteDifferences, metrics.relL2};
}

/// Values from all over a tensor, at the same places for each tensor of its size.
Tensor scatteredSampleOf(const Tensor& tensor)
{
    constexpr std::uint64_t count = 128;
    const Tensor real = realTensor(tensor);
    const SideReader reader(real);
    std::mt19937_64 random(reader.size());
    std::string bytes;
    for (std::uint64_t i = 0; i < count; ++i)
        bytes.append(reinterpret_cast<const char*>(reader.readValues(random() % reader.size(), 1).data()),
                     sizeof(double));
    Tensor sample{.dtype = DType::F64, .shape = {count}};
    sample.attach(memorySource(std::move(bytes), tensor.source->file()), 0);
    return sample;
}

/// The orders of B's axes to try. For a large pair, those that a sample favours come first.
std::vector<AxisCandidate> axisCandidates(TensorPair pair, const Comparison& comparison, Reducer& reducer,
                                          const std::stop_token& stop)
{
    constexpr std::uint64_t mostElementsWithoutSample = 1 << 16;
    std::vector<AxisCandidate> candidates;
    if (comparison.options.sameShapes && pair.a->shape != pair.b->shape)
        return candidates;
    for (std::vector<std::size_t>& permutation : permutationsBetween(pair.a->shape, pair.b->shape))
        candidates.push_back({std::move(permutation)});
    if (candidates.size() < 2 || pair.a->elementCount() <= mostElementsWithoutSample)
        return candidates;
    std::optional<Tensor> sampleOfA;
    for (AxisCandidate& candidate : candidates) {
        pair.permutation = candidate.permutation;
        const AlignedPair sides = alignedSides(comparison, pair);
        if (!sampleOfA)
            sampleOfA = scatteredSampleOf(sides.a);
        candidate.sampled = misfitOf(measurePair({*sampleOfA, scatteredSampleOf(sides.b)}, reducer, stop));
    }
    std::ranges::stable_sort(candidates, {}, &AxisCandidate::sampled);
    return candidates;
}

/// Whether an order of axes could do clearly better than the best that has been measured in full.
bool isWorthMeasuring(const AxisCandidate& candidate, const PairMetrics& best)
{
    if (best.identical() || candidate.sampled.nonFiniteDifferences != 0)
        return false;
    if (best.nonFiniteDifferences != 0)
        return candidate.sampled.relL2 <= 2 * best.relL2;
    return candidate.sampled.relL2 < best.relL2 / 2;
}

void measureBestAlignment(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
{
    std::vector<std::size_t> best;
    for (const AxisCandidate& candidate : axisCandidates(pair, comparison, reducer, stop)) {
        if (pair.metrics && !isWorthMeasuring(candidate, *pair.metrics))
            continue;
        pair.permutation = candidate.permutation;
        const PairMetrics metrics = measurePair(alignedSides(comparison, pair), reducer, stop);
        if (!pair.metrics || misfitOf(metrics) < misfitOf(*pair.metrics))
            std::tie(pair.metrics, best) = std::pair(metrics, candidate.permutation);
    }
    pair.permutation = best;
}

void noteAlignment(TensorPair& pair)
{
    if (pair.a->shape == pair.b->shape)
        return;
    const std::string shapes = displayList(pair.a->shape) + " in A, " + displayList(pair.b->shape) + " in B";
    if (!pair.metrics)
        pair.notes.push_back("the shapes differ: " + shapes);
    else if (!pair.permutation.empty())
        pair.notes.push_back(
            fmt::format("B's axes were put in the order {} to fit: {}", displayList(pair.permutation), shapes));
    else
        pair.notes.push_back("axes of size 1 were dropped: " + shapes);
}

void noteFills(TensorPair& pair)
{
    const Fills& fills = pair.metrics->fills;
    if (fills.count == 0)
        return;
    std::string note = counted(fills.count, "fill value") + " left out of the norms";
    if (fills.error != 0)
        note += ", though they differ by a relative error of up to " + displayNumber(fills.error, 2);
    pair.notes.push_back(std::move(note));
}

void noteCast(TensorPair& pair, const CastCheck& cast)
{
    if (cast.flushed != 0)
        pair.notes.push_back("the cast turns " + counted(cast.flushed, "value") + " into zero");
    else if (cast.outcome == CastOutcome::Ruinous)
        pair.notes.emplace_back("the values do not fit the dtype that they were cast to");
}

/// The gravest note comes last, where the verdict's text looks for it.
void checkValues(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
{
    const AlignedPair sides = alignedSides(comparison, pair);
    PairMetrics& metrics = *pair.metrics;
    if (comparison.masks(pair))
        pair.notes.push_back((comparison.mask->hidesAll() ? "wholly masked by " : "masked by ") +
                             comparison.mask->tensor->name);
    if (isFloat(pair.a->dtype) && isFloat(pair.b->dtype))
        metrics = setFillsAside(sides, metrics, reducer, stop);
    noteFills(pair);
    metrics.grainA = grainOf(*pair.a, stop);
    metrics.grainB = grainOf(*pair.b, stop);
    const CastCheck cast = checkCast(sides, metrics, pair.a->dtype, pair.b->dtype, stop);
    metrics.cast = cast.outcome;
    noteCast(pair, cast);
    if (comparison.rule == Rule::Allclose && !metrics.identical()) {
        metrics.outsideTolerance = countOutsideTolerance(sides, comparison.options.atol.value_or(defaultAtol),
                                                         comparison.options.rtol.value_or(defaultRtol), stop);
        if (metrics.outsideTolerance != 0)
            pair.notes.push_back("the tolerance is exceeded in " + counted(metrics.outsideTolerance, "place"));
    }
    if (metrics.nonFiniteDifferences != 0)
        pair.notes.push_back("one side has a NaN or Inf that the other lacks, in " +
                             counted(metrics.nonFiniteDifferences, "place"));
}

} // namespace

void measureAndAnnotate(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
try {
    if (pair.limit)
        pair.notes.push_back("limit " + displayExactNumber(*pair.limit));
    if (!pair.a->unavailable.empty())
        throw Error(pair.a->unavailable, comparison.a->path, pair.a->name);
    if (!pair.b->unavailable.empty())
        throw Error(pair.b->unavailable, comparison.b->path, pair.b->name);
    measureBestAlignment(pair, comparison, reducer, stop);
    noteAlignment(pair);
    if (pair.metrics)
        checkValues(pair, comparison, reducer, stop);
} catch (const DeviceError&) {
    throw;
} catch (const Error& error) {
    pair.metrics.reset();
    pair.error = error;
    pair.notes.push_back(error.cause());
}

} // namespace tl
