#include "app/gui/loaders/distribution_loader.h"

#include "app/gui/loaders/failure_message.h"
#include "views/file/distribution_view.h"
#include "views/kit/figures.h"
#include "views/plots/histogram_plot.h"

#include <QTimer>

namespace tl {

DistributionLoader::DistributionLoader(DistributionView* view) : QObject(view), m_view(view)
{
    connect(&view->plot(), &HistogramPlot::visibleRangeChanged, this, &DistributionLoader::loadHistograms);
}

template <class Request, class Done>
void DistributionLoader::askAbout(std::size_t count, Job& job, const Request& request, Done done, Job::Failed failed)
{
    const auto ask = [count, request, engines = m_engines, subjects = m_subjects](const Call& call) {
        typename Request::Answer answers;
        Request part = request;
        for (std::size_t i = 0; i < count; ++i) {
            part.subjects.push_back(subjects[i]);
            if (i + 1 == count || engines[i + 1] != engines[i]) {
                std::ranges::move(engines[i]->ask(part, call), std::back_inserter(answers));
                part.subjects.clear();
            }
        }
        return answers;
    };
    job.start(ask, std::move(done), std::move(failed));
}

void DistributionLoader::load(const EnginePtr& engine, Subjects subjects)
{
    std::vector engines(subjects.size(), engine);
    load(std::move(engines), std::move(subjects));
}

void DistributionLoader::load(std::vector<EnginePtr> engines, Subjects subjects)
{
    assert(!subjects.empty() && subjects.size() <= 3 && engines.size() == subjects.size());
    const bool isSameName =
        !m_subjects.empty() && subjects.front().description().name == m_subjects.front().description().name;
    m_keptZoom = isSameName && m_view->plot().isZoomed() ? std::optional(m_view->plot().visibleRange()) : std::nullopt;
    cancel();
    m_engines = std::move(engines);
    m_subjects = std::move(subjects);
    m_view->setBulk(std::nullopt);
    m_view->plot().setHistograms({});
    askAbout(m_subjects.size(), m_summaryJob, requests::Summarize{},
             std::bind_front(&DistributionLoader::onSummaries, this),
             std::bind_front(&DistributionLoader::showWhyNotMeasured, this));
    // Most tensors are done before this, and stepping through them should not flicker.
    QTimer::singleShot(std::chrono::milliseconds(120), this, [this] {
        if (m_summaryJob.isRunning())
            m_view->showMessage(tr("Reading…"), {}, Tone::Muted);
    });
}

void DistributionLoader::cancel()
{
    for (Job* job : {&m_summaryJob, &m_histogramJob, &m_quantileJob, &m_castJob})
        job->cancel();
    m_subjects.clear();
    m_finiteCount = 0;
}

void DistributionLoader::onSummaries(const std::vector<Summary>& summaries)
{
    emit summariesReady(summaries);
    ValueRange extent = ValueRange::none();
    for (const Summary& summary : std::span(summaries).first(plottedCount())) {
        m_finiteCount += summary.finiteCount();
        extent = extent.unitedWith(summary.finiteRange());
    }
    if (extent.isNone()) {
        const bool isEmpty = summaries.front().count == 0;
        return m_view->showMessage(tr("Nothing to plot"),
                                   isEmpty ? tr("The tensor is empty.") : tr("No value is finite."), Tone::Muted);
    }

    if (holdsIntegers())
        extent = {extent.low - 0.5, extent.high + 0.5};
    m_view->plot().reset(extent, isComplex(m_subjects.front().description().dtype) ? tr("Magnitude") : tr("Value"));
    if (m_keptZoom)
        m_view->plot().zoomTo(*m_keptZoom);
    loadHistograms();
    if (m_view->form() == DistributionView::Form::PlotAlone)
        return;
    askAbout(plottedCount(), m_quantileJob, requests::FindQuantiles{},
             std::bind_front(&DistributionLoader::onQuantiles, this), failureToRefine());
}

void DistributionLoader::onQuantiles(const std::vector<std::vector<double>>& quantiles)
{
    ValueRange bulk = ValueRange::none();
    for (const std::vector<double>& values : quantiles) {
        if (!values.empty())
            bulk = bulk.unitedWith({values.front(), values.back()});
    }
    m_view->setBulk(bulk.isNone() ? std::nullopt : std::optional(bulk));
    emit quantilesReady(quantiles.front());

    if (m_subjects.size() != 1 || !isFloat(m_subjects.front().description().dtype))
        return;
    const requests::MeasureCastLoss request{m_subjects.front(), {shownCasts.begin(), shownCasts.end()}};
    m_castJob.ask(m_engines.front(), request, std::bind_front(&DistributionLoader::castLossReady, this),
                  failureToRefine());
}

void DistributionLoader::loadHistograms()
{
    if (m_finiteCount == 0)
        return;
    // Few values in many bins would look like a comb.
    const auto binCount =
        static_cast<std::uint32_t>(std::clamp(std::sqrt(m_finiteCount / plottedCount()), 25.0, 128.0));
    const ValueRange range = m_view->plot().visibleRange();
    const Bins bins = holdsIntegers() ? wholeNumberBins(range, std::max(binCount, 64U)) : equalBins(range, binCount);
    askAbout(
        plottedCount(), m_histogramJob, requests::CountInBins{{}, ValueRange{bins.low(), bins.high()}, bins.count()},
        [this](std::vector<Histogram> histograms) { m_view->showHistograms(std::move(histograms), m_finiteCount); },
        failureToRefine());
}

bool DistributionLoader::holdsIntegers() const
{
    return std::ranges::all_of(m_subjects,
                               [](const Subject& subject) { return isInteger(subject.description().dtype); });
}

void DistributionLoader::showWhyNotMeasured(const Error& error)
{
    const auto hasNoValuesByDesign = [](const Tensor& tensor) {
        return !tensor.unavailable.empty() && !tensor.damaged;
    };
    if (!isLoss(error) && std::ranges::any_of(m_subjects, hasNoValuesByDesign, &Subject::description))
        m_view->showMessage(tr("No values to show"), shownSentence(error.cause()), Tone::Muted);
    else
        showFailure(*m_view, error);
}

Job::Failed DistributionLoader::failureToRefine()
{
    return [this](const Error& error) { showFailureUnlessLoss(*m_view, error); };
}

} // namespace tl
