#include "model/stats/inspector.h"

#include "model/stats/quantiles.h"

namespace tl {
namespace {

constexpr std::size_t entryOverhead = 512;

} // namespace

Inspector::Inspector(const Tensor& tensor, Reducer& reducer, std::stop_token stop)
    : m_tensor(tensor), m_reducer(reducer), m_stop(std::move(stop))
{
    if (!tensor.unavailable.empty())
        throw tensor.blame(Error(tensor.unavailable));
}

template <class Work>
auto Inspector::withPopulation(Work work) const
{
    try {
        return work(Population(m_tensor));
    } catch (const Error& error) {
        throw m_tensor.blame(error);
    }
}

std::shared_ptr<const Distribution> Inspector::distribution() const
{
    const auto measure = [&](const Population& population) {
        return std::make_shared<Distribution>(measureDistribution(population, m_reducer, m_stop));
    };
    return m_tensor.source->cache().get<Distribution>(
        {CacheKind::Distribution, m_tensor.id}, [&] { return withPopulation(measure); },
        [](const Distribution& made) {
            return entryOverhead + (made.census ? made.census->size() * sizeof(ValueCount) : 0);
        });
}

std::vector<double> Inspector::quantiles() const
{
    const auto measure = [&](const Population& population) {
        return std::make_shared<std::vector<double>>(
            measureQuantiles(population, *distribution(), shownQuantiles, m_stop));
    };
    return *m_tensor.source->cache().get<std::vector<double>>(
        {CacheKind::Quantiles, m_tensor.id}, [&] { return withPopulation(measure); },
        [](const auto&) { return entryOverhead; });
}

Histogram Inspector::histogram(const Bins& bins) const
{
    return withPopulation([&](const Population& population) {
        return measureHistogram(population, *distribution(), bins, m_reducer, m_stop);
    });
}

std::vector<CastLoss> Inspector::castLoss(std::span<const DType> targets) const
{
    return withPopulation(
        [&](const Population& population) { return measureCastLoss(population, *distribution(), targets, m_stop); });
}

std::vector<Histogram> histogramsOverSharedBins(const TensorList& tensors, Reducer& reducer,
                                                const std::stop_token& stop)
{
    constexpr double deviations = 5;
    ValueRange shared{HUGE_VAL, -HUGE_VAL};
    for (const Tensor* tensor : tensors) {
        if (const auto finite = Inspector(*tensor, reducer, stop).distribution()->summary.finite) {
            shared.low = std::min(shared.low, std::max(rangeOf(*finite).low, finite->mean - deviations * finite->std));
            shared.high =
                std::max(shared.high, std::min(rangeOf(*finite).high, finite->mean + deviations * finite->std));
        }
    }
    const Bins bins = equalBins(shared.low <= shared.high ? shared : ValueRange{}, 96);
    std::vector<Histogram> histograms;
    for (const Tensor* tensor : tensors)
        histograms.push_back(Inspector(*tensor, reducer, stop).histogram(bins));
    return histograms;
}

} // namespace tl
