#pragma once

#include "app/gui/page/page.h"
#include "model/browse/document.h"
#include "views/file/problems_view.h"
#include "views/file/tensor_browser.h"

namespace tl {

class FileDetails;
class ProblemModel;

class TensorTreeModel;

/// The tab of one checkpoint: opens it, scans it in the background, and exports from it.
class FilePage final : public Page {
    Q_OBJECT

public:
    /// If it `yieldsToRun`, a run's folder is not opened, and `timelineWanted` says so.
    explicit FilePage(const Place& file, bool yieldsToRun = false);

    const Place& place() const { return places().front(); }
    void chooseExport() override;
    bool canExport() const override;
    bool select(const std::string& name) override;
    NameList names() const override;
    std::vector<TensorAddress> pointedTensors() const override;
    void focusFilter() override;
    QString pythonLine() const override;

    /// Whether it shows a model, on this machine, that an adapter could be merged into.
    bool takesAdapter() const;
    /// If the adapter does not fit, the model stays as it is and a notice says why.
    void mergeAdapter(const QString& path);
    /// The same if what was dropped is an adapter. Otherwise it signals `openingWanted`.
    void takeDrop(const QString& path);

signals:
    /// The place is the page's own, with its path as the engine has found it.
    void timelineWanted(const tl::Place& run);
    void openingWanted(const QString& path);

protected:
    void reload() override;
    DetailsPane* makeDetails(QSplitter* splitter) override;
    void finishWidgets(QWidget* browserParent) override;
    QString summary() const override;
    void poll() override;
    void withdrawAllClear() override;

private:
    struct Opened;

    void showDocument(const Opened& opened);

    void failOrDropAdapter(const Error& error);
    void offerTimeline(const ServedFile& file);
    Place placeOf(const Checkpoint& opened) const;
    std::optional<TensorBrowser::State> browserState() const;
    void showCurrentRow();
    void offerScan(const Opened& opened);
    void listWhatOpeningFound();
    void startScan();
    void endScan(ProblemsView::Search outcome);
    void startScanBesideModel();
    void showScanBesideModel(BesideModelScan scanned);
    void goToProblem(const Shape& index);
    void addReportCommand();
    void saveReport(const QString& path);

    EnginePtr m_engine;
    bool m_hasChecksums = false;
    DocumentPtr m_document;
    std::shared_ptr<TensorTreeModel> m_model;
    ProblemModel* m_problems = nullptr;
    TensorBrowser* m_browser = nullptr;
    FileDetails* m_details = nullptr;
    /// Whether the news of `m_scanJob` is about the document that is shown.
    bool m_isScanning = false;
    bool m_isScanComplete = false;
    /// The tensor of the problem that was last chosen, which may lie beside the model.
    std::string m_problemTensor;
    /// Where to go once the other files of the folder are open.
    std::optional<Shape> m_awaitedElement;
    QPointer<QAction> m_timelineCommand;
    bool m_yieldsToRun;
    /// From `mergeAdapter` until that has worked or failed, the adapter to go back to. Empty stands for none.
    std::optional<QString> m_earlierAdapter;
    /// Why it has failed, until the earlier content shows again.
    QString m_adapterRefusal;
    Job m_dropJob;
    Job m_openJob;
    Job m_scanJob{Priority::Background};
};

} // namespace tl
