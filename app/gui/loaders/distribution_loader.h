#pragma once

#include "app/gui/kit/job.h"

#include <QObject>

namespace tl {

class DistributionView;

/// Keeps a `DistributionView` supplied: summaries first, then the histogram and quantiles, and new bins whenever
/// the view zooms.
class DistributionLoader final : public QObject {
    Q_OBJECT

public:
    explicit DistributionLoader(DistributionView* view);

    /// One tensor, or two to overlay. A third is only summarised. The zoom stays if the name does.
    void load(const EnginePtr& engine, Subjects subjects);
    /// The same with an engine for each, since they may lie on different machines.
    void load(std::vector<EnginePtr> engines, Subjects subjects);
    /// Drops whatever was under way.
    void cancel();

signals:
    /// One per tensor.
    void summariesReady(const std::vector<tl::Summary>& summaries);
    /// Of the first tensor.
    void quantilesReady(const std::vector<double>& quantiles);
    /// For a single tensor of floats, at `shownCasts`.
    void castLossReady(const std::vector<tl::CastLoss>& losses);

private:
    /// Asks about the first `count` subjects, and joins the answers.
    template <class Request, class Done>
    void askAbout(std::size_t count, Job& job, const Request& request, Done done, Job::Failed failed);
    std::size_t plottedCount() const { return std::min<std::size_t>(m_subjects.size(), 2); }
    void onSummaries(const std::vector<Summary>& summaries);
    void onQuantiles(const std::vector<std::vector<double>>& quantiles);
    void loadHistograms();
    bool holdsIntegers() const;
    void showWhyNotMeasured(const Error& error);
    Job::Failed failureToRefine();

    DistributionView* m_view;
    std::vector<EnginePtr> m_engines;
    Subjects m_subjects;
    std::uint64_t m_finiteCount = 0;
    std::optional<ValueRange> m_keptZoom;
    Job m_summaryJob;
    Job m_histogramJob;
    Job m_quantileJob;
    Job m_castJob{Priority::Background};
};

} // namespace tl
