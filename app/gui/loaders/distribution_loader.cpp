#include "app/gui/loaders/distribution_loader.h"

#include "model/stats/inspector.h"
#include "views/file/distribution_view.h"
#include "views/kit/figures.h"
#include "views/kit/plain_text.h"
#include "views/kit/theme.h"
#include "views/plots/histogram_plot.h"

#include <QTimer>

namespace tl {
namespace {

void widen(std::optional<ValueRange>& range, ValueRange other)
{
    range = range ? ValueRange{std::min(range->low, other.low), std::max(range->high, other.high)} : other;
}

} // namespace

DistributionLoader::DistributionLoader(DistributionView* view, std::shared_ptr<Reducer> reducer)
    : QObject(view), m_view(view), m_reducer(std::move(reducer))
{
    connect(&view->plot(), &HistogramPlot::visibleRangeChanged, this, &DistributionLoader::loadHistograms);
}

template <class Measure, class Done>
void DistributionLoader::measureEach(Job& job, const Measure& measure, Done done)
{
    const auto work = [tensors = m_tensors, reducer = m_reducer, measure](const std::stop_token& stop, Progress&) {
        std::vector<std::invoke_result_t<Measure, const Inspector&>> results;
        results.reserve(tensors.size());
        for (const Tensor& tensor : tensors)
            results.push_back(measure(Inspector(tensor, *reducer, stop)));
        return results;
    };
    job.start(work, done, [this](const Error& error) {
        const bool byDesign = std::ranges::any_of(
            m_tensors, [](const Tensor& tensor) { return !tensor.unavailable.empty() && !tensor.damaged; });
        m_view->showMessage(byDesign ? tr("No values to show") : tr("The values cannot be read"),
                            shownSentence(error.cause()), byDesign ? Tone::Muted : Tone::Bad);
    });
}

void DistributionLoader::load(std::vector<Tensor> tensors)
{
    const bool isSameName = !tensors.empty() && !m_tensors.empty() && tensors.front().name == m_tensors.front().name;
    m_keptZoom = isSameName && m_view->plot().isZoomed() ? std::optional(m_view->plot().visibleRange()) : std::nullopt;
    m_tensors = std::move(tensors);
    m_finiteCount = 0;
    for (Job* job : {&m_summaryJob, &m_histogramJob, &m_quantileJob, &m_castJob})
        job->cancel();
    if (m_tensors.empty())
        return;
    m_view->setBulk(std::nullopt);
    m_view->plot().setHistograms({});
    measureEach(
        m_summaryJob, [](const Inspector& inspector) { return inspector.distribution()->summary; },
        [this](const std::vector<Summary>& summaries) { onSummaries(summaries); });
    // Most tensors are done before this, and stepping through them should not flicker.
    QTimer::singleShot(std::chrono::milliseconds(120), this, [this] {
        if (m_summaryJob.isRunning())
            m_view->showMessage(tr("Reading…"), {}, Tone::Muted);
    });
}

void DistributionLoader::onSummaries(const std::vector<Summary>& summaries)
{
    emit summariesReady(summaries);
    std::optional<ValueRange> extent;
    for (const Summary& summary : summaries) {
        m_finiteCount += summary.finiteCount();
        if (summary.finite)
            widen(extent, rangeOf(*summary.finite));
    }
    if (!extent) {
        m_view->showMessage(tr("Nothing to plot"),
                            summaries.front().count == 0 ? tr("The tensor is empty.") : tr("No value is finite."),
                            Tone::Muted);
        return;
    }
    if (holdsIntegers())
        extent = {extent->low - 0.5, extent->high + 0.5};
    m_view->plot().reset(*extent, isComplex(m_tensors.front().dtype) ? tr("Magnitude") : tr("Value"));
    if (m_keptZoom)
        m_view->plot().zoomTo(*m_keptZoom);
    loadHistograms();
    measureEach(
        m_quantileJob, [](const Inspector& inspector) { return inspector.quantiles(); },
        [this](const std::vector<std::vector<double>>& quantiles) { onQuantiles(quantiles); });
}

void DistributionLoader::onQuantiles(const std::vector<std::vector<double>>& quantiles)
{
    std::optional<ValueRange> bulk;
    for (const std::vector<double>& values : quantiles) {
        if (!values.empty())
            widen(bulk, {values.front(), values.back()});
    }
    m_view->setBulk(bulk);
    emit quantilesReady(quantiles.front());
    if (m_tensors.size() == 1 && isFloat(m_tensors.front().dtype))
        measureEach(
            m_castJob, [](const Inspector& inspector) { return inspector.castLoss(shownCasts); },
            [this](const auto& losses) { emit castLossReady(losses.front()); });
}

void DistributionLoader::loadHistograms()
{
    if (m_finiteCount == 0)
        return;
    // Few values in many bins would look like a comb.
    const auto binCount =
        static_cast<std::uint32_t>(std::clamp(std::sqrt(m_finiteCount / m_tensors.size()), 25.0, 128.0));
    const ValueRange range = m_view->plot().visibleRange();
    const Bins bins = holdsIntegers() ? wholeNumberBins(range, std::max(binCount, 64U)) : equalBins(range, binCount);
    measureEach(
        m_histogramJob, [bins](const Inspector& inspector) { return inspector.histogram(bins); },
        [this](std::vector<Histogram> histograms) { m_view->showHistograms(std::move(histograms), m_finiteCount); });
}

bool DistributionLoader::holdsIntegers() const
{
    return std::ranges::all_of(m_tensors, isInteger, &Tensor::dtype);
}

} // namespace tl
