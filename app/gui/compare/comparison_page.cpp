#include "app/gui/compare/comparison_page.h"

#include "app/gui/compare/pair_details.h"
#include "app/gui/compare/pairing_controller.h"
#include "app/gui/kit/file_dialogs.h"
#include "io/base/python_line.h"
#include "io/documents/comparison_report.h"
#include "io/export/writer.h"
#include "io/open/open.h"
#include "model/compare/pairing.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "model/export/comparison_exports.h"
#include "views/compare/comparison_map.h"
#include "views/compare/pair_browser.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"
#include "views/models/pair_table_model.h"
#include <QAction>
#include <QBoxLayout>
#include <QFile>
#include <QMenu>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSplitter>
#include <mutex>

namespace tl {
namespace {

Tone toneOfVerdict(const Comparison& comparison)
{
    if (comparison.verdict == Verdict::Different)
        return comparison.rule == Rule::Weights ? Tone::Warning : Tone::Bad;
    const bool isComplete =
        comparison.onlyA.empty() && comparison.onlyB.empty() && comparison.countOf(PairStatus::Unreadable) == 0;
    return comparison.verdict == Verdict::Drift || !isComplete ? Tone::Warning : Tone::Good;
}

int mostTellingRow(const Comparison& comparison)
{
    const auto worst = std::ranges::max_element(comparison.pairs, {}, [](const TensorPair& pair) {
        return std::pair(pair.needsExplaining(), pair.plottedError());
    });
    return static_cast<int>(comparison.firstDivergence.value_or(worst - comparison.pairs.begin()));
}

} // namespace

struct ComparisonPage::Measured {
    std::mutex mutex;
    std::vector<std::pair<std::size_t, TensorPair>> pairs;
};

ComparisonPage::ComparisonPage(const QString& pathA, const QString& pathB, CompareOptions options,
                               std::shared_ptr<Reducer> reducer)
    : Page({}, {pathA, pathB}),
      m_pathA(pathA),
      m_pathB(pathB),
      m_options(std::move(options)),
      m_reducer(std::move(reducer))
{
    setAccessibleName(tr("Comparison"));
    showTitle();
}

DetailsPane* ComparisonPage::makeDetails(QSplitter* splitter)
{
    return m_details = new PairDetails(m_reducer, splitter);
}

void ComparisonPage::showTitle()
{
    // Checkpoints of two runs tend to have the same name in different folders.
    const QString up = displayName(m_pathA) == displayName(m_pathB) && m_pathA != m_pathB ? "/.." : "";
    const auto nameOfSide = [&](const QString& path, const std::string& root) {
        return root.empty() ? displayName(path + up) : shown(root);
    };
    setWindowTitle(tr("%1 vs %2").arg(nameOfSide(m_pathA, m_options.rootA), nameOfSide(m_pathB, m_options.rootB)));
}

void ComparisonPage::reload()
{
    showTitle();
    m_openJob.start(
        [a = QFile::encodeName(m_pathA).toStdString(), b = QFile::encodeName(m_pathB).toStdString(),
         options = m_options, scope = folderScope()](const std::stop_token& stop, Progress&) {
            const CheckpointPtr reference = io::openCheckpoint(a, stop, scope);
            return std::make_shared<const Comparison>(
                pairTensors(reference, a == b ? reference : io::openCheckpoint(b, stop, scope), options, stop));
        },
        [this](const ComparisonPtr& paired) { showPairs(paired); }, [this](const Error& error) { failToOpen(error); });
    watchOpening(m_openJob);
}

QWidget* ComparisonPage::makeBrowser()
{
    m_browser = new PairBrowser(m_model);
    m_map = new ComparisonMap;
    const auto addButton = [this](const QString& label, const QString& purpose, const QKeySequence& key,
                                  const std::function<void()>& run) {
        QPushButton* button = makeButton(label, purpose);
        connect(button, &QPushButton::clicked, addCommand(this, purpose, {key}, run), &QAction::trigger);
        m_browser->addControl(button);
    };
    addButton(tr("Rules..."), tr("Edit the pairing and the rules"), tr("Ctrl+R"), [this] { editRules(); });
    addButton(tr("Swap"), tr("Make B the reference"), tr("Ctrl+T"), [this] { swapSides(); });
    addButton(tr("Report..."), tr("Save a report as HTML or CSV"), tr("Ctrl+Shift+S"), [this] {
        dialogs::chooseSaveTarget(this, tr("Save a report"), "comparison",
                                  {tr("Web page (*.html)"), tr("Table (*.csv)")},
                                  std::bind_front(&ComparisonPage::saveReport, this));
    });
    setContextMenuPolicy(Qt::NoContextMenu);
    connect(m_map, &ComparisonMap::pairChosen, this, &ComparisonPage::select);
    connect(m_browser, &PairBrowser::currentChanged, this, [this] {
        showCurrentPair();
        if (!m_selectsByItself)
            m_chosenName = currentName();
    });

    auto* pane = new QWidget;
    auto* layout = new QVBoxLayout(pane);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_map);
    layout->addWidget(m_browser, 1);
    pane->setFocusProxy(m_browser);
    return pane;
}

void ComparisonPage::showPairs(const ComparisonPtr& paired)
{
    const QScopedValueRollback byItself(m_selectsByItself, true);
    if (m_model == nullptr) {
        m_model = new PairTableModel(paired, this);
        m_verdict = new Notice(this);
        m_verdict->setAccessibleName(tr("Verdict"));
        static_cast<QBoxLayout*>(layout())->insertWidget(0, m_verdict);
        showBrowser(makeBrowser(), 45);
    }
    m_model->reset(paired);
    m_map->setComparison(paired);
    if (!select(currentName()))
        m_browser->select(0);
    announce({paired->a, paired->b});
    startMeasuring(paired);
}

void ComparisonPage::startMeasuring(const ComparisonPtr& paired)
{
    m_verdict->setMessage(Tone::Plain, tr("Comparing %1…").arg(shown(counted(paired->pairs.size(), "pair"))),
                          tr("The table fills in as it goes."));
    m_measured = std::make_shared<Measured>();
    m_measureJob.start(
        [paired, measured = m_measured, reducer = m_reducer](const std::stop_token& stop, Progress& progress) {
            auto comparison = std::make_shared<Comparison>(*paired);
            evaluate(*comparison, *reducer, progress, stop, [&](std::size_t position, const TensorPair& pair) {
                const std::scoped_lock lock(measured->mutex);
                measured->pairs.emplace_back(position, pair);
            });
            return ComparisonPtr(comparison);
        },
        [this](const ComparisonPtr& judged) { showVerdict(judged); },
        [this](const Error& error) {
            m_verdict->setMessage(Tone::Bad, tr("The comparison failed"), shown(error.what()));
        });
    watch(m_measureJob, tr("Comparing"), [this, paired] {
        m_verdict->setMessage(Tone::Plain, tr("There is no verdict yet"));
        notices().post(Tone::Plain, tr("The comparison was cancelled"), {}, tr("Start again"),
                       [this, paired] { startMeasuring(paired); });
    });
}

void ComparisonPage::poll()
{
    if (!m_measured)
        return;
    std::unique_lock lock(m_measured->mutex);
    auto pairs = std::exchange(m_measured->pairs, {});
    lock.unlock();
    if (pairs.empty())
        return;
    m_model->addMeasured(std::move(pairs));
    showCurrentPair();
    // Drawing very many again and again would hold up the window.
    constexpr std::size_t mostPairsDrawnEarly = 5000;
    if (comparison()->pairs.size() <= mostPairsDrawnEarly)
        m_map->setComparison(comparison());
}

void ComparisonPage::showVerdict(const ComparisonPtr& judged)
{
    const QScopedValueRollback byItself(m_selectsByItself, true);
    m_measured.reset();
    m_model->update(judged);
    m_map->setComparison(judged);
    m_verdict->setMessage(toneOfVerdict(*judged), shown(verdictSentence(*judged)), shown(verdictBasis(*judged)));
    postWarnings(*judged);
    if (!m_chosenName || !select(*m_chosenName))
        m_browser->select(mostTellingRow(*judged));
    showCurrentPair();
    emit statusChanged();
}

void ComparisonPage::postWarnings(const Comparison& judged)
{
    QStringList lines;
    for (const Error& error : judged.errors)
        lines.append(shown(error.what()));
    for (const std::string& warning : judged.warnings)
        lines.append(shownSentence(warning));
    if (!lines.isEmpty())
        notices().post(Tone::Warning, tr("The comparison has warnings"), firstFew(lines, mostWarningLines));
}

void ComparisonPage::showCurrentPair()
{
    if (const std::optional<int> row = m_browser->currentRow()) {
        const TensorPair pair = m_model->pairAt(*row);
        m_details->showPair(comparison(), pair);
        m_map->setCurrentPair(*row);
        noteSelection(pair.name());
    }
}

void ComparisonPage::swapSides()
{
    std::swap(m_pathA, m_pathB);
    m_options.swapSides();
    reload();
}

void ComparisonPage::editRules()
{
    connect(new PairingController(comparison(), this), &PairingController::chosen, this,
            [this](const CompareOptions& options) {
                m_options = options;
                m_chosenName.reset();
                reload();
            });
}

void ComparisonPage::saveReport(const QString& path)
{
    if (!comparison()->verdict) {
        notices().post(Tone::Warning, tr("No report was saved"), tr("Wait for the verdict, and try again."));
        return;
    }
    m_reportJob.start(
        [judged = comparison(), file = QFile::encodeName(path).toStdString()](const std::stop_token&, Progress&) {
            io::saveBeside(*judged, file,
                           file.ends_with(".csv") ? io::comparisonCsv(*judged) : io::comparisonHtml(*judged));
            return file;
        },
        [this](const std::string& file) { notices().post(Tone::Good, tr("Saved %1").arg(shown(file))); },
        [this](const Error& error) { notices().post(Tone::Bad, tr("No report was saved"), shown(error.what())); });
}

bool ComparisonPage::canExport() const
{
    return comparison() && comparison()->verdict && !isExporting();
}

void ComparisonPage::chooseExport()
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto offer = [&](const QString& text, const QString& name, const QString& advice,
                           const std::function<ExportPlan()>& plan) {
        return menu->addAction(text, this, [=, this] {
            dialogs::chooseSaveTarget(this, text, name,
                                      {"safetensors (*.safetensors)", "PyTorch (*.pt)", "NumPy archive (*.npz)"},
                                      [=, this](const QString& path) {
                                          startExport(
                                              [plan, file = QFile::encodeName(path).toStdString()] {
                                                  return io::prepareExport(plan(), {file, io::Overwrite::Replace});
                                              },
                                              m_reducer, advice); // The dialog has asked.
                                      });
        });
    };
    offer(tr("Export this pair and the three before it..."), "reproduction",
          tr("Compare its groups a and b to see the same again."),
          [judged = comparison(), position = currentPair().value_or(0)] { return planReproduction(*judged, position); })
        ->setEnabled(currentPair().has_value());
    offer(tr("Export the differences..."), "differences", {},
          [judged = comparison()] { return planDifferences(*judged); });
    menu->popup(m_browser->mapToGlobal(QPoint(m_browser->width() / 2, 40)));
}

bool ComparisonPage::select(const std::string& name)
{
    const auto row = m_model != nullptr ? m_model->rowOf(name) : std::nullopt;
    if (row)
        m_browser->select(*row);
    return row.has_value();
}

void ComparisonPage::focusFilter()
{
    if (m_browser != nullptr)
        m_browser->focusFilter();
}

ComparisonPtr ComparisonPage::comparison() const
{
    return m_model != nullptr ? m_model->comparison() : nullptr;
}

std::optional<std::size_t> ComparisonPage::currentPair() const
{
    const std::optional<int> row = m_browser != nullptr ? m_browser->currentRow() : std::nullopt;
    return row && std::cmp_less(*row, comparison()->pairs.size()) ? std::optional<std::size_t>(*row) : std::nullopt;
}

QString ComparisonPage::pythonLine() const
{
    if (!currentPair())
        return {};
    const TensorPair& pair = comparison()->pairs[*currentPair()];
    return QString::fromStdString(io::pythonLine(*comparison()->a, *pair.a, "a") + '\n' +
                                  io::pythonLine(*comparison()->b, *pair.b, "b"))
        .trimmed();
}

QString ComparisonPage::summary() const
{
    if (m_model == nullptr)
        return {};
    return tr("%1  ·  A: %2  ·  B: %3")
        .arg(shown(counted(comparison()->pairs.size(), "pair")), shown(comparison()->a->path),
             shown(comparison()->b->path));
}

} // namespace tl
