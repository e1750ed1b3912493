#pragma once

#include "app/gui/compare/comparison_opener.h"
#include "app/gui/page/page.h"

namespace tl {

class ComparisonMap;
class DivergenceList;
class FigureGrid;
class Notice;
class PairBrowser;
class PairDetails;
class PairTableModel;

/// The tab that holds B against the reference A: the verdict, the map and table of pairs, and the selected pair.
class ComparisonPage final : public Page {
    Q_OBJECT

public:
    /// `here` is this machine, which does the work if the sides are on different ones.
    ComparisonPage(Place a, Place b, CompareOptions options, const MachinePtr& here);

    QString device() const override;

    bool select(const std::string& name) override;
    NameList names() const override;
    std::vector<TensorAddress> pointedTensors() const override;
    void focusFilter() override;
    QString pythonLine() const override;
    void chooseExport() override;
    bool canExport() const override;

    const CompareOptions& options() const { return m_options; }

signals:
    /// The page has nothing to show, and offers to choose again.
    void groupRefused(const QString& reason);
    void choosingAgainWanted(const QString& reason);

protected:
    void reload() override;
    DetailsPane* makeDetails(QSplitter* splitter) override;
    void finishWidgets(QWidget* browserParent) override;
    QString summary() const override;
    void poll() override;
    void catchUp() override;
    void withdrawAllClear() override;

private:
    struct Layout;
    struct Judged;

    bool hasVerdict() const { return m_comparison && m_comparison->verdict && !isOutOfDate(); }
    bool spansMachines() const { return places().front().machine != places().back().machine; }
    /// Unset while a tensor without a partner, or nothing, is selected.
    std::optional<std::size_t> currentPair() const;

    void addCommands();
    void addOutputCommands();
    void showTitle(const std::vector<ServedFile>& files = {});
    void failToCompare(const Error& error);
    void askToMove(const OpenedComparison& opened);
    void showPairs(const OpenedComparison& opened, Layout made);
    void startMeasuring();
    void showMeasuredPairs();

    void showVerdict(const Judged& result);
    void postWarnings(const Comparison& judged);
    void showCurrentPair();
    void swapSides();
    void editRules();
    void compareWith(const CompareOptions& options);
    void matchByValues();
    void accept(const Acceptance& acceptance);
    void saveReport(const QString& path);
    void saveFoundRules(const QString& path);
    /// Writes what `textOf` makes of the judged comparison, off the GUI thread.
    void saveDocument(const QString& path, const QString& failure,
                      std::function<std::string(const ComparisonPtr&, const Call&)> textOf);
    void chooseExportTarget(const QString& title, requests::PlanComparisonExport::Content content);

    CompareOptions m_options;
    MachinePtr m_workingMachine;
    /// How much may move between machines without a question.
    std::uint64_t m_allowedBytes = 0;
    /// What has been fetched of the remote sides, so that swapping or a new port does not fetch it again.
    std::vector<MirroredFile> m_mirrors;
    std::uint64_t m_bytesToMove = 0;
    EnginePtr m_engine;
    /// The engine's handle, paired and later judged; the model fills in a copy. Null until the files are open.
    ComparisonPtr m_comparison;
    PairTableModel* m_model;
    QWidget* m_leftPane = nullptr;
    PairBrowser* m_browser = nullptr;
    ComparisonMap* m_map = nullptr;
    FigureGrid* m_types = nullptr;
    DivergenceList* m_divergences = nullptr;
    QList<QAction*> m_exports;
    Notice* m_verdict = nullptr;
    PairDetails* m_details = nullptr;

    /// What the user has selected. Until there is something, the selection follows the first divergence.
    std::optional<std::string> m_chosenName;
    bool m_selectsByItself = false;
    Job m_openJob;
    Job m_measureJob{Priority::Background};
};

} // namespace tl
