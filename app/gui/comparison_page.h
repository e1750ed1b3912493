#pragma once

#include "app/gui/page.h"
#include "views/models/pair_table_model.h"

#include <array>

namespace tl {

class DistributionLoader;
class DistributionView;
class FigureGrid;
class Notice;
class PairDetails;
class PairBrowser;
class Reducer;

/// The tab that holds B against the reference A: the verdict, the table of pairs, and their histograms overlaid.
class ComparisonPage final : public Page {
    Q_OBJECT

public:
    ComparisonPage(const QString& pathA, const QString& pathB, std::shared_ptr<Reducer> reducer);

    bool select(const std::string& name) override;
    void focusFilter() override;
    void reload() override {}
    QString pythonLine() const override { return {}; }

protected:
    QString summary() const override;

private:
    void showPairs(const ComparisonPtr& paired);
    void startMeasuring(const ComparisonPtr& paired);
    void showVerdict(const ComparisonPtr& judged);
    void showCurrentPair();

    std::shared_ptr<Reducer> m_reducer;
    PairTableModel* m_model = nullptr;
    PairBrowser* m_browser = nullptr;
    Notice* m_verdict = nullptr;
    PairDetails* m_details = nullptr;
    bool m_userHasChosen = false;
    Job m_openJob;
    Job m_measureJob{Priority::Background};
};

} // namespace tl
