#include "app/gui/file_page.h"

#include "app/gui/file_details.h"
#include "app/gui/file_scan.h"
#include "io/json/unfold.h"
#include "io/open.h"
#include "io/safetensors/writer.h"
#include "model/core/display.h"
#include "views/models/problem_model.h"
#include "views/models/tensor_tree_model.h"
#include "views/notice.h"
#include "views/plain_text.h"
#include "views/tensor_browser.h"

#include <QFile>

namespace tl {

FilePage::FilePage(const QString& path, std::shared_ptr<Reducer> reducer)
    : Page(displayName(path)), m_path(path), m_reducer(std::move(reducer))
{
    m_openJob.start(
        [file = QFile::encodeName(path).toStdString()](const std::stop_token& stop, Progress&) {
            const CheckpointPtr checkpoint = io::openCheckpoint(file, stop);
            return std::make_shared<const Document>(checkpoint, io::unfoldJsonStrings(checkpoint->metadata));
        },
        [this](DocumentPtr document) { showDocument(std::move(document)); },
        [this](const Error& error) { failToOpen(error); });
    watchOpening(m_openJob);
}

void FilePage::showDocument(DocumentPtr document)
{
    m_document = std::move(document);
    m_model = new TensorTreeModel(m_document, this);
    m_problems = new ProblemModel(this);
    m_browser = new TensorBrowser(m_model);
    m_details = new FileDetails(m_document, m_problems, m_reducer);
    m_problems->add(m_document->checkpoint->damage, {});
    showContent(m_browser, m_details);
    announce(*m_document->checkpoint);

    m_browser->selectFirstTensor();
    showCurrentRow();
    connect(m_browser, &TensorBrowser::rowsChanged, this, &FilePage::showCurrentRow);
    connect(m_browser, &TensorBrowser::currentChanged, this, [this] {
        showCurrentRow();
        if (m_browser->hasFocus())
            m_details->raiseSelection();
    });
    connect(&m_details->problemsView(), &ProblemsView::tensorChosen, m_browser, &TensorBrowser::select);
    startScan();
}

void FilePage::showCurrentRow()
{
    m_details->showRow(*m_model, m_browser->current());
    emit statusChanged();
}

void FilePage::startScan()
{
    m_scan = std::make_shared<FileScan>(m_document->checkpoint, m_model->unscannedTensors(), m_reducer);
    m_details->problemsView().setSearch(ProblemsView::Search::Running, false);
    m_scanJob.start(
        [scan = m_scan](const std::stop_token& stop, Progress& progress) { return scan->run(stop, progress); },
        [this](std::vector<Finding> badChecksums) {
            if (!badChecksums.empty())
                notices().post(Tone::Bad, tr("%1 is corrupt").arg(windowTitle()),
                               tr("Some of its data fails its checksum. Problems lists where."));
            m_problems->add({}, std::move(badChecksums));
            endScan(ProblemsView::Search::Complete);
        },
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
    ScanNews news = m_scan->takeNews();
    m_model->addDigests(std::move(news.digests));
    m_problems->add(std::move(news.errors), std::move(news.findings));
}

TensorList FilePage::selectedTensors() const
{
    return m_browser != nullptr ? m_browser->selectedTensors() : TensorList();
}

bool FilePage::canExport() const
{
    return m_model != nullptr && m_model->rowCount() > 0 && !m_exportJob.isRunning();
}

void FilePage::exportTo(const QString& target, const TensorList& tensors)
{
    m_exportJob.start(
        [checkpoint = m_document->checkpoint, tensors,
         file = QFile::encodeName(target).toStdString()](const std::stop_token& stop, Progress& progress) {
            ExportPlan plan = planExport(checkpoint, tensors);
            io::SafetensorsWriter(plan, file, io::Overwrite::Replace).write(progress, stop); // The dialog has asked.
            return plan;
        },
        [this, target](const ExportPlan& plan) {
            QStringList lines{shown(totalsOf(plan.tensors).describe())};
            if (!plan.warnings.empty())
                lines.append(shownSentence(plan.warnings.front() +
                                           (plan.warnings.size() > 1
                                                ? ", and " + counted(plan.warnings.size() - 1, "more such warning")
                                                : "")));
            notices().post(plan.warnings.empty() ? Tone::Good : Tone::Warning,
                           tr("Exported to %1").arg(shown(target.toStdString())), lines.join('\n'));
            emit statusChanged();
        },
        [this](const Error& error) { notices().post(Tone::Bad, tr("Nothing was exported"), shown(error.what())); });
    watch(m_exportJob, tr("Exporting"), [this] { notices().post(Tone::Plain, tr("The export was cancelled")); });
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

QString FilePage::summary() const
{
    if (m_model == nullptr)
        return {};
    const Totals& totals = m_model->rowAt({}).rollup.totals;
    const std::size_t hidden = m_document->checkpoint->tensors.size() - totals.tensors;
    return shown(totals.describe() + (hidden == 0 ? "" : "; " + groupDigits(hidden) + " more filtered out"));
}

} // namespace tl
