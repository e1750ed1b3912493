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
    explicit FilePage(const Place& file);

    const Place& place() const { return places().front(); }
    void chooseExport() override;
    bool canExport() const override;
    bool select(const std::string& name) override;
    NameList names() const override;
    std::vector<TensorAddress> pointedTensors() const override;
    void focusFilter() override;
    QString pythonLine() const override;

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

    std::optional<TensorBrowser::State> browserState() const;
    void showCurrentRow();
    void offerScan(const Opened& opened);
    void listWhatOpeningFound();
    void startScan();
    void endScan(ProblemsView::Search outcome);
    void startScanBesideModel();
    void showScanBesideModel(BesideModelScan scanned);
    void goToProblem(const Shape& index);

    EnginePtr m_engine;
    bool m_hasChecksums = false;
    DocumentPtr m_document;
    std::shared_ptr<TensorTreeModel> m_model;
    ProblemModel* m_problems = nullptr;
    TensorBrowser* m_browser = nullptr;
    FileDetails* m_details = nullptr;
    /// Whether the news of `m_scanJob` is about the document that is shown.
    bool m_isScanning = false;
    /// The tensor of the problem that was last chosen, which may lie beside the model.
    std::string m_problemTensor;
    /// Where to go once the other files of the folder are open.
    std::optional<Shape> m_awaitedElement;
    Job m_openJob;
    Job m_scanJob{Priority::Background};
};

} // namespace tl
