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

    /// One tensor, or two to overlay. The zoom stays if the name does.
    void load(EnginePtr engine, Subjects subjects);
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
    void onSummaries(const std::vector<Summary>& summaries);
    void onQuantiles(const std::vector<std::vector<double>>& quantiles);
    void loadHistograms();
    bool holdsIntegers() const;
    void showWhyNotMeasured(const Error& error);
    Job::Failed failureToRefine();

    DistributionView* m_view;
    EnginePtr m_engine;
    Subjects m_subjects;
    std::uint64_t m_finiteCount = 0;
    std::optional<ValueRange> m_keptZoom;
    Job m_summaryJob;
    Job m_histogramJob;
    Job m_quantileJob;
    Job m_castJob{Priority::Background};
};

} // namespace tl
