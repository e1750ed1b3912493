#pragma once

#include "app/gui/page/page.h"
#include "model/compare/comparison.h"

namespace tl {

class ComparisonMap;
class Notice;
class PairBrowser;
class PairDetails;
class PairTableModel;
class Reducer;

/// The tab that holds B against the reference A: the verdict, the map and table of pairs, and the selected pair.
class ComparisonPage final : public Page {
    Q_OBJECT

public:
    ComparisonPage(const QString& pathA, const QString& pathB, CompareOptions options,
                   std::shared_ptr<Reducer> reducer);

    bool select(const std::string& name) override;
    void focusFilter() override;
    void reload() override;
    QString pythonLine() const override;
    void chooseExport() override;
    bool canExport() const override;

protected:
    DetailsPane* makeDetails(QSplitter* splitter) override;
    QString summary() const override;
    void poll() override;

private:
    struct Measured;

    /// Null until the files are open.
    ComparisonPtr comparison() const;
    /// Unset while a tensor without a partner, or nothing, is selected.
    std::optional<std::size_t> currentPair() const;
    QWidget* makeBrowser();
    void showTitle();
    void showPairs(const ComparisonPtr& paired);
    void startMeasuring(const ComparisonPtr& paired);

    void showVerdict(const ComparisonPtr& judged);
    void postWarnings(const Comparison& judged);
    void showCurrentPair();
    void swapSides();
    void editRules();
    void saveReport(const QString& path);

    QString m_pathA;
    QString m_pathB;
    CompareOptions m_options;
    std::shared_ptr<Reducer> m_reducer;
    PairTableModel* m_model = nullptr;
    PairBrowser* m_browser = nullptr;
    ComparisonMap* m_map = nullptr;
    Notice* m_verdict = nullptr;
    PairDetails* m_details = nullptr;
    /// Pairs that the workers have finished since the last poll.
    std::shared_ptr<Measured> m_measured;
    /// What the user has selected. Until there is something, the selection follows the first divergence.
    std::optional<std::string> m_chosenName;
    bool m_selectsByItself = false;
    Job m_openJob;
    Job m_measureJob{Priority::Background};
    Job m_reportJob;
};

} // namespace tl
