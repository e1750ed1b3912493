#include "app/gui/file_page.h"

#include "app/gui/export_controller.h"
#include "app/gui/file_details.h"
#include "app/gui/settings.h"
#include "io/cache/survey_cache.h"
#include "io/json/unfold.h"
#include "io/open.h"
#include "io/python_line.h"
#include "model/core/display.h"
#include "views/models/problem_model.h"
#include "views/models/tensor_tree_model.h"
#include "views/notice.h"
#include "views/plain_text.h"
#include "views/tensor_browser.h"

#include <QApplication>
#include <QFile>
#include <QSplitter>

namespace tl {

struct FilePage::Opened {
    std::shared_ptr<TensorTreeModel> model;
    /// Whether a scan is short, or not needed at all.
    bool scansUnasked;
};

FilePage::FilePage(const QString& path, std::shared_ptr<Reducer> reducer)
    : Page(displayName(path), {path}), m_path(path), m_reducer(std::move(reducer))
{
}

void FilePage::reload()
{
    m_openJob.start(
        [file = QFile::encodeName(m_path).toStdString()](const std::stop_token& stop, Progress&) {
            const CheckpointPtr checkpoint = io::openCheckpoint(file, stop);
            // The model is slow to lay out for very many names, and so is made here too.
            auto* model = new TensorTreeModel(
                std::make_shared<const Document>(checkpoint, io::unfoldJsonStrings(checkpoint->metadata)));
            model->moveToThread(qApp->thread());
            // Reading more takes minutes, and the user may only want the names.
            constexpr std::uint64_t largestUnaskedScan = std::uint64_t{64} << 30;
            return Opened{{model, std::mem_fn(&QObject::deleteLater)},
                          model->rowAt({}).rollup.totals.bytes <= largestUnaskedScan ||
                              io::SurveyCache().holds(*checkpoint)};
        },
        [this](const Opened& opened) { showDocument(opened); }, [this](const Error& error) { failToOpen(error); });
    watchOpening(m_openJob);
}

void FilePage::showDocument(const Opened& opened)
{
    m_scanJob.cancel();
    m_scan.reset();

    const auto state = m_browser != nullptr ? std::optional(m_browser->state()) : std::nullopt;
    m_model = opened.model;
    m_document = m_model->document();
    const std::uint64_t wholeBytes = m_model->rowAt({}).rollup.totals.bytes; // Before a filter is restored.
    m_browser = new TensorBrowser(m_model.get());
    m_details->setModel(m_model.get());
    m_problems->clear();
    m_problems->add(m_document->checkpoint->damage, {});
    showBrowser(m_browser, 53);
    announce({m_document->checkpoint});
    if (const auto hidden = settings::hiddenColumns())
        m_browser->setHiddenColumns(*hidden);
    state ? m_browser->restore(*state) : m_browser->selectFirstTensor();
    showCurrentRow();

    connect(m_browser, &TensorBrowser::columnsChosen, this,
            [this] { settings::setHiddenColumns(m_browser->hiddenColumns()); });
    connect(m_browser, &TensorBrowser::rowsChanged, this, &FilePage::showCurrentRow);
    connect(m_browser, &TensorBrowser::currentChanged, this, [this] {
        showCurrentRow();
        if (m_browser->hasFocus())
            m_details->raiseSelection();
    });

    if (opened.scansUnasked)
        return startScan();
    m_details->problemsView().setSearch(ProblemsView::Search::Cancelled, false);
    notices().post(Tone::Plain, tr("Scan all %1?").arg(shown(displayBytes(wholeBytes))),
                   tr("That fills in the statistics and finds NaN. Any tensor that you select is measured anyway."),
                   tr("Scan"), [this] { startScan(); });
}

DetailsPane* FilePage::makeDetails(QSplitter* splitter)
{
    m_problems = new ProblemModel(this);
    m_details = new FileDetails(m_problems, m_reducer, splitter);
    connect(m_details, &FileDetails::tensorChosen, this, &FilePage::select);
    connect(&m_details->problemsView(), &ProblemsView::tensorChosen, this, &FilePage::select);
    connect(&m_details->problemsView(), &ProblemsView::elementChosen, m_details, &FileDetails::goTo);
    return m_details;
}

void FilePage::showCurrentRow()
{
    m_details->showRow(m_browser->current());
    noteSelection(std::string(m_model->rowAt(m_browser->current()).path));
}

void FilePage::startScan()
{
    m_scan = std::make_shared<Surveyor>();
    m_details->problemsView().setSearch(ProblemsView::Search::Running, false);
    m_scanJob.start(
        [surveyor = m_scan, checkpoint = m_document->checkpoint, left = m_model->unscannedTensors(),
         reducer = m_reducer](const std::stop_token& stop, Progress& progress) {
            if (left.size() == checkpoint->tensors.size())
                io::SurveyCache().survey(*checkpoint, *surveyor, *reducer, progress, stop);
            else
                surveyor->run(*checkpoint, left, allTensors(*checkpoint), true, *reducer, progress, stop);
            return ProblemsView::Search::Complete;
        },
        [this](ProblemsView::Search outcome) { endScan(outcome); },
        [this](const Error& error) {
            endScan(ProblemsView::Search::Cancelled);
            notices().post(Tone::Bad, tr("The scan failed"), shown(error.what()));
        });
    watch(m_scanJob, tr("Scanning"), [this] {
        endScan(ProblemsView::Search::Cancelled);
        notices().post(Tone::Plain, tr("The scan was cancelled"), tr("Any tensor that you select is still measured."),
                       tr("Resume"), [this] { startScan(); });
    });
}

void FilePage::endScan(ProblemsView::Search outcome)
{
    poll();
    m_scan.reset();
    m_model->applyScanResults();
    m_details->problemsView().setSearch(outcome, !m_document->checkpoint->checksums.empty());
    showCurrentRow();
}

void FilePage::poll()
{
    if (!m_scan)
        return;
    Survey news = m_scan->takeNews();
    if (std::ranges::count(news.findings, Finding::Kind::Checksum, &Finding::kind) != 0)
        notices().post(Tone::Bad, tr("%1 is corrupt").arg(windowTitle()),
                       tr("Some of its data fails its checksum. Problems lists where."));
    m_model->addDigests(std::move(news.digests));
    m_problems->add(std::move(news.errors), std::move(news.findings));
    m_details->refresh();
}

bool FilePage::canExport() const
{
    return m_model != nullptr && m_model->rowCount() > 0 && !isExporting();
}

void FilePage::chooseExport()
{
    auto* controller = new ExportController(m_document, m_browser->selectedTensors(),
                                            m_model->tensorsAt({QModelIndex()}), m_reducer, this);
    connect(controller, &ExportController::chosen, this,
            [this](const std::shared_ptr<io::Writer>& writer) { startExport([writer] { return writer; }); });
}

bool FilePage::select(const std::string& name)
{
    return m_browser != nullptr && m_browser->select(name);
}

void FilePage::focusFilter()
{
    if (m_browser != nullptr)
        m_browser->focusFilter();
}

QString FilePage::pythonLine() const
{
    const Tensor* tensor = m_model != nullptr ? m_model->rowAt(m_browser->current()).tensor : nullptr;
    return tensor != nullptr ? QString::fromStdString(io::pythonLine(*m_document->checkpoint, *tensor)) : QString();
}

QString FilePage::summary() const
{
    if (m_model == nullptr)
        return {};
    const Totals& totals = m_model->rowAt({}).rollup.totals;
    const std::size_t hidden = m_document->checkpoint->tensors.size() - totals.tensors;
    return shown(totals.describe() + (hidden == 0 ? "" : "; " + groupDigits(hidden) + " more filtered out"));
}

} // namespace tl
