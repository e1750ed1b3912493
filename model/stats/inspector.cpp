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

ValueRange Inspector::bulk() const
{
    constexpr double deviations = 5;
    const std::optional<FiniteStats> finite = distribution()->summary.finite;
    if (!finite)
        return ValueRange::none();
    const double reach = deviations * finite->std;
    return {std::max(rangeOf(*finite).low, finite->mean - reach),
            std::min(rangeOf(*finite).high, finite->mean + reach)};
}

} // namespace tl
