#include "app/gui/file/file_page.h"

#include "app/gui/file/export_controller.h"
#include "app/gui/file/file_details.h"
#include "app/gui/kit/settings.h"
#include "io/base/json/unfold.h"
#include "io/base/python_line.h"
#include "model/core/display.h"
#include "model/tensor/plain_numbers.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"
#include "views/models/problem_model.h"
#include "views/models/tensor_tree_model.h"

#include <QAction>
#include <QApplication>
#include <QFile>
#include <QSplitter>

namespace tl {

struct FilePage::Opened {
    /// The digests of what it remembers have moved into the model.
    ServedFile file;
    std::shared_ptr<TensorTreeModel> model;
    /// The size of all the tensors, whatever the filter shows.
    std::uint64_t bytes = 0;

    std::string plainNans;
};

FilePage::FilePage(const Place& file, bool yieldsToRun) : Page({file}), m_yieldsToRun(yieldsToRun)
{
    setWindowTitle(file.name());
}

void FilePage::reload()
{
    const auto open = [openFile = place().opener({.readsAllFiles = readsAllFiles(),
                                                  .recallsSurvey = true,
                                                  .reading = reading(),
                                                  .yieldsToRun = m_yieldsToRun}),
                       state = browserState()](const Call& call) {
        Opened opened{openFile(call)};
        const CheckpointPtr& checkpoint = opened.file.checkpoint;
        // The model is slow to lay out for very many names, and so is made here too.
        const auto document = std::make_shared<const Document>(checkpoint, io::unfoldJsonStrings(checkpoint->metadata),
                                                               std::move(opened.file.config));
        opened.model = {new TensorTreeModel(document), std::mem_fn(&QObject::deleteLater)};
        opened.bytes = opened.model->rowAt({}).rollup.totals.bytes;
        if (opened.file.remembered)
            opened.model->addDigests(std::move(opened.file.remembered->digests));
        if (state)
            state->applyTo(*opened.model);
        opened.plainNans = describePlainNans(checkpoint->metadata);
        opened.model->moveToThread(qApp->thread());
        return opened;
    };
    m_openJob.start(
        open, [this](const Opened& opened) { showDocument(opened); },
        [this](const Error& error) { failOrDropAdapter(error); });
    watchOpening(m_openJob);
}

void FilePage::showDocument(const Opened& opened)
{
    if (std::exchange(m_yieldsToRun, false) && opened.file.isRun)
        return emit timelineWanted(placeOf(*opened.file.checkpoint));
    m_earlierAdapter.reset();
    m_scanJob.cancel();
    m_isScanning = false;
    m_isScanComplete = false;
    m_engine = opened.file.engine;
    m_hasChecksums = opened.file.hasChecksums;

    const std::optional<TensorBrowser::State> state = browserState();
    m_model = opened.model;
    m_document = m_model->document();
    m_browser = new TensorBrowser(m_model.get(), state);
    addReportCommand();
    m_details->setModel(m_engine, m_model.get());
    listWhatOpeningFound();
    showBrowser(m_browser, 53);
    setWindowTitle(place().nameOnceOpen(*m_document->checkpoint));
    announce({opened.file});
    postFolderScope({opened.file});
    postReadingSwitches({opened.file});
    offerTimeline(opened.file);
    if (!m_adapterRefusal.isEmpty())
        notices().post(Tone::Bad, tr("The adapter was not merged"), std::exchange(m_adapterRefusal, {}));
    if (!opened.plainNans.empty())
        notices().post(Tone::Warning, shownSentence(opened.plainNans),
                       tr("They are not tensors. The Metadata tab shows them."));
    if (!state)
        m_browser->columns().setChoices({settings::hiddenColumns()});
    showCurrentRow();

    connect(&m_browser->columns(), &ColumnFitter::columnsChosen, this,
            [this] { settings::setHiddenColumns(m_browser->columns().choices().hidden); });
    connect(m_browser, &TensorBrowser::selectionChanged, this, &Page::statusChanged);
    connect(m_browser, &TensorBrowser::rowsChanged, this, &FilePage::showCurrentRow);
    connect(m_browser, &TensorBrowser::currentChanged, this, [this] {
        showCurrentRow();
        if (m_browser->hasFocus())
            m_details->raiseSelection();
    });

    if (const std::optional<Shape> element = std::exchange(m_awaitedElement, {}); element && select(m_problemTensor))
        m_details->goTo(*element);
    if (opened.bytes <= largestUnaskedScan || !resultsFolder().empty())
        startScan();
    else
        offerScan(opened);
}

Place FilePage::placeOf(const Checkpoint& opened) const
{
    return {place().machine, QFile::decodeName(opened.path.c_str()), {}, place().results};
}

/// Any folder of several checkpoints can be followed, whatever their names are.
void FilePage::offerTimeline(const ServedFile& file)
{
    delete m_timelineCommand;
    const auto follow = [this, run = placeOf(*file.checkpoint)] { emit timelineWanted(run); };
    if (file.isRun || file.checkpoint->format == "folder")
        m_timelineCommand = addCommand(this, tr("Follow as a training run"), {}, follow);
    if (file.isRun)
        notices().post(Tone::Plain, tr("This folder holds the checkpoints of a training run"), {},
                       tr("Show the timeline"), follow);
}

std::optional<TensorBrowser::State> FilePage::browserState() const
{
    return m_browser != nullptr ? std::optional(m_browser->state()) : std::nullopt;
}

void FilePage::listWhatOpeningFound()
{
    m_problems->clear();
    m_problems->add(m_document->checkpoint->damage, {});
    m_problems->setUnread(m_document->checkpoint->unread);
}

void FilePage::offerScan(const Opened& opened)
{
    m_details->problemsView().setSearch(ProblemsView::Search::Cancelled, false);
    QString purpose = tr("That fills in the statistics and finds NaN. Any tensor that you select is measured anyway.");
    if (opened.file.remembered) {
        m_problems->add({}, opened.file.remembered->findings);
        purpose = tr("The statistics shown are from an earlier scan. Only a new one can tell that they still hold.");
    }
    notices().post(Tone::Plain, tr("Scan all %1?").arg(shown(displayBytes(opened.bytes))), purpose, tr("Scan"), [this] {
        listWhatOpeningFound();
        startScan();
    });
}

DetailsPane* FilePage::makeDetails(QSplitter* splitter)
{
    m_problems = new ProblemModel(this);
    m_details = new FileDetails(m_problems, splitter);
    connect(m_details, &FileDetails::tensorChosen, this, &FilePage::select);
    connect(&m_details->problemsView(), &ProblemsView::tensorChosen, this, [this](const std::string& name) {
        m_problemTensor = name;
        select(name);
    });
    connect(&m_details->problemsView(), &ProblemsView::elementChosen, this, &FilePage::goToProblem);
    return m_details;
}

void FilePage::finishWidgets(QWidget* /*browserParent*/)
{
    m_details->clearFigures();
}

void FilePage::goToProblem(const Shape& index)
{
    if (m_document->checkpoint->find(m_problemTensor) != nullptr)
        return m_details->goTo(index);
    m_awaitedElement = index;
    setReadsAllFiles(true);
}

void FilePage::showCurrentRow()
{
    m_details->showRow(m_browser->current());
    noteSelection(std::string(m_model->rowAt(m_browser->current()).path));
}

void FilePage::startScan()
{
    m_isScanning = true;
    m_details->problemsView().setSearch(ProblemsView::Search::Running, false);
    const CheckpointPtr& file = m_document->checkpoint;
    m_scanJob.ask(
        m_engine, requests::Scan{file, indicesOf(m_model->unscannedTensors(), *file), resultsFolder()},
        [this](std::monostate) {
            endScan(ProblemsView::Search::Complete);
            if (!std::ranges::all_of(m_document->checkpoint->unread, &Unread::withholdsAllClear))
                startScanBesideModel();
        },
        [this](const Error& error) {
            endScan(ProblemsView::Search::Cancelled);
            if (isLoss(error))
                notices().post(Tone::Warning, tr("The scan was cut off"), tr("Not every tensor has been looked at."));
            else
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
    m_isScanning = false;
    m_isScanComplete = outcome == ProblemsView::Search::Complete;
    m_model->applyScanResults();
    m_details->problemsView().setSearch(isOutOfDate() ? ProblemsView::Search::OutOfDate : outcome, m_hasChecksums,
                                        m_document->checkpoint->listsQuantizedParts());
    showCurrentRow();
}

void FilePage::withdrawAllClear()
{
    m_details->problemsView().setSearch(ProblemsView::Search::OutOfDate, false);
}

void FilePage::startScanBesideModel()
{
    m_scanJob.ask(
        m_engine, requests::ScanBesideModel{m_document->checkpoint, largestUnaskedScan},
        [this](const std::optional<BesideModelScan>& scanned) {
            if (scanned)
                showScanBesideModel(*scanned);
        },
        [this](const Error& error) {
            reportOnFilesBeside(Tone::Warning, tr("The files beside the model could not be scanned"),
                                shown(error.what()));
        });
    // If this is cancelled, or too large to start, Problems goes on listing the files as left out.
    watch(m_scanJob, tr("Scanning beside the model"), [] {});
}

void FilePage::showScanBesideModel(BesideModelScan scanned)
{
    Survey& found = scanned.survey;
    if (!found.findings.empty()) {
        constexpr std::size_t mostNamed = 3;
        std::vector<std::string> places;
        places.reserve(found.findings.size());
        for (const Finding& finding : found.findings)
            places.push_back(std::string(titleOf(finding.kind)) + " in " + finding.name);
        reportOnFilesBeside(Tone::Bad, tr("There is trouble in the files beside the model"),
                            shown(displayNames(places, mostNamed)));
    } else if (!found.errors.empty() || !scanned.unread.empty()) {
        reportOnFilesBeside(Tone::Warning, tr("Only the model is shown"),
                            tr("Not all of the folder could be read. Problems lists what could not."));
    }
    m_problems->setUnread(std::move(scanned.unread));
    m_problems->add(std::move(found.errors), std::move(found.findings));
}

void FilePage::poll()
{
    if (!m_isScanning)
        return;
    News all = m_scanJob.collectNews();
    postResultsUse(all.resultsUse);
    Survey& news = all.survey;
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
    auto* controller = new ExportController(place().machine, m_engine, m_document, m_browser->selectedTensors(),
                                            m_model->tensorsAt({QModelIndex()}), readsAllFiles(), this);
    connect(controller, &ExportController::chosen, this, [this, engine = m_engine](const PreparedExportPtr& prepared) {
        startExport(*place().machine, engine, [prepared](const Call&) { return prepared; });
    });
}

bool FilePage::select(const std::string& name)
{
    return m_browser != nullptr && m_browser->select(name);
}

NameList FilePage::names() const
{
    if (!m_document)
        return {};
    const CheckpointPtr& file = m_document->checkpoint;
    return {file->tensors.size(), [file](std::size_t index) -> std::string_view { return file->tensors[index].name; }};
}

std::vector<TensorAddress> FilePage::pointedTensors() const
{
    std::vector<TensorAddress> addresses;
    for (const Tensor* tensor : m_browser != nullptr ? m_browser->pointedTensors() : TensorList())
        addresses.push_back({place(), readsAllFiles(), tensor->name, reading()});
    return addresses;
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
