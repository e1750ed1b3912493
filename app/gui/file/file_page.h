#pragma once

#include "app/gui/page/page.h"
#include "model/browse/document.h"
#include "views/file/problems_view.h"

namespace tl {

struct BesideModelScan;
class FileDetails;
class ProblemModel;
class Reducer;
class Surveyor;
class TensorBrowser;
class TensorTreeModel;

/// The tab of one checkpoint: opens it, scans it in the background, and exports from it.
class FilePage final : public Page {
    Q_OBJECT

public:
    FilePage(const QString& path, std::shared_ptr<Reducer> reducer);

    const QString& path() const { return m_path; }
    void chooseExport() override;
    bool canExport() const override;
    bool select(const std::string& name) override;
    void focusFilter() override;
    void reload() override;
    QString pythonLine() const override;

protected:
    DetailsPane* makeDetails(QSplitter* splitter) override;
    QString summary() const override;
    void poll() override;

private:
    struct Opened;

    void showDocument(const Opened& opened);

    void showCurrentRow();
    void offerScan(const Opened& opened);
    void listWhatOpeningFound();
    void startScan();
    void endScan(ProblemsView::Search outcome);
    void startScanBesideModel();
    void showScanBesideModel(BesideModelScan scanned);
    void goToProblem(const Shape& index);

    QString m_path;
    std::shared_ptr<Reducer> m_reducer;
    DocumentPtr m_document;
    std::shared_ptr<TensorTreeModel> m_model;
    ProblemModel* m_problems = nullptr;
    TensorBrowser* m_browser = nullptr;
    FileDetails* m_details = nullptr;
    std::shared_ptr<Surveyor> m_scan;
    /// The tensor of the problem that was last chosen, which may lie beside the model.
    std::string m_problemTensor;
    /// Where to go once the other files of the folder are open.
    std::optional<Shape> m_awaitedElement;
    Job m_openJob;
    Job m_scanJob{Priority::Background};
};

} // namespace tl
