#include "model/stats/distribution.h"

#include "model/tensor/decode.h"

#include <cmath>

namespace tl {
namespace {

std::uint64_t keyOf(double value, NumberKind kind)
{
    if (kind == NumberKind::Signed)
        return sortKey(static_cast<std::int64_t>(value));
    return kind == NumberKind::Unsigned ? sortKey(static_cast<std::uint64_t>(value)) : sortKey(value);
}

/// Adds the finite values to `moments`, in two passes since they are all at hand.
void addMoments(const std::vector<ValueCount>& census, NumberKind kind, Moments& moments)
{
    if (census.empty())
        return;
    double sum = 0;
    double low = census.front().value;
    double high = low;
    for (const auto& [value, count] : census) {
        moments.finite += count;
        moments.zeros += value == 0 ? count : 0;
        sum += value * static_cast<double>(count);
        low = std::min(low, value);
        high = std::max(high, value);
    }
    moments.widenRange(keyOf(low, kind), keyOf(high, kind));
    moments.pivot = std::clamp(sum / static_cast<double>(moments.finite), low, high);
    for (const auto& [value, count] : census)
        moments.squares += (value - moments.pivot) * (value - moments.pivot) * static_cast<double>(count);
}

Distribution measureNarrow(const Population& population, Reducer& reducer, const std::stop_token& stop)
{
    const DType dtype = population.elements->dtype();
    const std::span<const float> values = patternValues(dtype);
    const Census patterns = reducer.census(*population.elements, stop);
    Moments moments;
    std::vector<ValueCount> census;
    census.reserve(patterns.size() + 1);
    for (const auto& [pattern, count] : patterns) {
        if (!moments.countIfNotFinite(values[pattern], count * population.repeats))
            census.push_back({values[pattern], count * population.repeats});
    }
    if (population.implicitZeros != 0)
        census.push_back({0, population.implicitZeros});
    addMoments(census, info(dtype).kind, moments);
    return {summarize(moments, info(dtype).kind), std::move(census)};
}

Summary summarizeWide(const ElementStream& elements, const Population& population, Reducer& reducer,
                      const std::stop_token& stop)
{
    const NumberKind kind = info(elements.dtype()).kind;
    Moments moments = reducer.moments(elements, stop);
    for (std::uint64_t* count : {&moments.finite, &moments.nan, &moments.posInf, &moments.negInf, &moments.zeros})
        *count *= population.repeats;
    moments.squares *= static_cast<double>(population.repeats);
    if (const std::uint64_t zeros = population.implicitZeros; zeros != 0) {
        // Starting from the zeros keeps the digits of a mean that they make tiny.
        Moments all{.finite = zeros, .zeros = zeros, .minKey = keyOf(0, kind), .maxKey = keyOf(0, kind)};
        all.merge(moments);
        moments = all;
    }
    return summarize(moments, kind);
}

/// Squares of F64 values can overflow or vanish. Such a tensor is measured again, scaled to about 1.
void remeasureIfExtreme(FiniteStats& stats, const Population& population, Reducer& reducer, const std::stop_token& stop)
{
    const double magnitude = rangeOf(stats).magnitude();
    if (magnitude == 0 || (magnitude > 1e-120 && magnitude < 1e120))
        return;
    const int exponent = std::ilogb(magnitude);
    const Summary scaled = summarizeWide(*scaledStream(*population.elements, -exponent), population, reducer, stop);
    if (scaled.finite) {
        stats.mean = std::ldexp(scaled.finite->mean, exponent);
        stats.std = std::ldexp(scaled.finite->std, exponent);
    }
}

} // namespace

Distribution measureDistribution(const Population& population, Reducer& reducer, const std::stop_token& stop)
{
    if (isNarrow(population.elements->dtype()))
        return measureNarrow(population, reducer, stop);
    Summary summary = summarizeWide(*population.elements, population, reducer, stop);
    if (summary.finite)
        remeasureIfExtreme(*summary.finite, population, reducer, stop);
    return {summary, std::nullopt};
}

Histogram histogramOfCensus(const std::vector<ValueCount>& census, const Bins& bins)
{
    const BinLookup lookup = bins.lookup();
    BinCounts counts(bins.count() + std::size_t{1});
    for (const auto& [value, count] : census)
        counts[lookup.binOf(value)] += count;
    counts.pop_back();
    return {bins.edges(), std::move(counts)};
}

Histogram measureHistogram(const Population& population, const Distribution& distribution, const Bins& bins,
                           Reducer& reducer, const std::stop_token& stop)
{
    if (distribution.census)
        return histogramOfCensus(*distribution.census, bins);
    Histogram histogram = histogramOfCensus({{0, population.implicitZeros}}, bins);
    const BinCounts counts = reducer.histogram(*population.elements, bins, stop);
    for (std::size_t bin = 0; bin < counts.size(); ++bin)
        histogram.counts[bin] += counts[bin] * population.repeats;
    return histogram;
}

} // namespace tl
