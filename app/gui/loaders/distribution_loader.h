#pragma once

#include "app/gui/kit/job.h"
#include "model/stats/cast_loss.h"
#include "model/stats/summary.h"
#include "model/tensor/tensor.h"

#include <QObject>

namespace tl {

class DistributionView;

/// Keeps a `DistributionView` supplied: summaries first, then the histogram and quantiles, and new bins whenever
/// the view zooms.
class DistributionLoader final : public QObject {
    Q_OBJECT

public:
    DistributionLoader(DistributionView* view, std::shared_ptr<Reducer> reducer);

    /// One tensor, or two to overlay. Drops whatever was under way. The zoom stays if the name does.
    void load(std::vector<Tensor> tensors);

signals:
    /// One per tensor.
    void summariesReady(const std::vector<tl::Summary>& summaries);
    /// Of the first tensor.
    void quantilesReady(const std::vector<double>& quantiles);
    /// For a single tensor of floats, at `shownCasts`.
    void castLossReady(const std::vector<tl::CastLoss>& losses);

private:
    template <class Measure, class Done>
    void measureEach(Job& job, const Measure& measure, Done done);
    void onSummaries(const std::vector<Summary>& summaries);
    void onQuantiles(const std::vector<std::vector<double>>& quantiles);
    void loadHistograms();
    bool holdsIntegers() const;

    DistributionView* m_view;
    std::shared_ptr<Reducer> m_reducer;
    std::vector<Tensor> m_tensors;
    std::uint64_t m_finiteCount = 0;
    std::optional<ValueRange> m_keptZoom;
    Job m_summaryJob;
    Job m_histogramJob;
    Job m_quantileJob;
    Job m_castJob{Priority::Background};
};

} // namespace tl
