#pragma once

#include "app/gui/page/page.h"
#include "views/run/step_chart.h"

namespace tl {

class CourseView;
class TimelineView;

/// The tab of a training run: follows its checkpoints, and takes in each new one as it is written.
class RunPage final : public Page {
    Q_OBJECT

public:
    explicit RunPage(const Place& folder);

    bool select(const std::string& name) override;
    NameList names() const override;
    std::vector<TensorAddress> pointedTensors() const override;
    QString pythonLine() const override { return {}; }

signals:
    void comparisonWanted(const tl::Place& before, const tl::Place& after);
    /// The folder is to be opened as any other is.
    void filesWanted(const tl::Place& folder);

protected:
    void reload() override;
    DetailsPane* makeDetails(QSplitter* splitter) override;
    QString summary() const override;
    void poll() override;
    void withdrawAllClear() override;

private:
    void follow(bool recalls);
    void showRun(const FollowedRun& run, const EnginePtr& engine);
    void showSeries(Series series);
    void showFinding();
    void postReports();
    void showSelection();
    void loadHistograms();
    Place placeOfStep(std::size_t position) const;
    /// Those whose figures this tab has only ever had from the cache.
    std::size_t unreadSteps() const;

    EnginePtr m_engine;
    SeriesPtr m_series;
    TimelineView* m_timeline = nullptr;
    CourseView* m_course = nullptr;
    /// The paths of the checkpoints that were read while the tab was open.
    std::set<std::string> m_readPaths;
    /// The last that showed a fault. Deleting the checkpoints before it can hide a spike, which has nothing to stand
    /// out from then.
    SeriesPtr m_lastAbnormal;
    /// What may be read without asking.
    std::uint64_t m_allowedBytes = largestUnaskedScan;
    /// The tensor whose histograms show, or are on their way.
    std::string m_countedTensor;
    /// Opening the timeline clears the notices, so this is posted again.
    std::optional<ResultsUse> m_resultsUse;
    Job m_followJob{Priority::Background};
    Job m_histogramJob;
};

} // namespace tl
