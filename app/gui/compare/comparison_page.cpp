#include "app/gui/compare/comparison_page.h"

#include "app/gui/compare/pair_details.h"
#include "app/gui/kit/file_dialogs.h"
#include "io/base/python_line.h"
#include "io/documents/next_step.h"
#include "model/compare/coverage.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "views/compare/comparison_map.h"
#include "views/compare/divergence_list.h"
#include "views/compare/pair_browser.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/figures.h"
#include "views/kit/later.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"
#include "views/models/pair_table_model.h"
#include <QAction>
#include <QBoxLayout>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QSplitter>

namespace tl {
namespace {

Tone toneOfVerdict(const Comparison& comparison)
{
    if (comparison.verdict == Verdict::Different)
        return comparison.rule == Rule::Weights ? Tone::Warning : Tone::Bad;
    const bool isComplete = comparison.onlyA.empty() && comparison.onlyB.empty() &&
                            comparison.countOf(PairStatus::Unreadable) == 0 &&
                            std::ranges::none_of(comparison.pairs, &TensorPair::isPartial);
    return comparison.verdict == Verdict::Drift || !isComplete ? Tone::Warning : Tone::Good;
}

int mostTellingPosition(const Comparison& comparison)
{
    const auto worst = std::ranges::max_element(comparison.pairs, {}, [](const TensorPair& pair) {
        return std::pair(pair.needsExplaining(), pair.plottedError());
    });
    return static_cast<int>(comparison.turningPoint().value_or(worst - comparison.pairs.begin()));
}

} // namespace

/// What the views need of the pairs, which is slow to make for very many.
struct ComparisonPage::Layout {
    explicit Layout(const Comparison& paired) : map(paired), table(paired), types(typeFigures(paired)) {}

    ComparisonMap::Layout map;
    PairTableModel::Content table;
    /// Empty unless a side is quantized.
    QList<Figure> types;
};

/// A verdict, with what takes a walk over the pairs to say of it.
struct ComparisonPage::Judged {
    ComparisonPtr comparison;
    VerdictText text = verdictText(*comparison);
    std::optional<io::NextStep> nextStep = io::nextStepAfter(*comparison);
    Tone tone = toneOfVerdict(*comparison);
    int mostTelling = mostTellingPosition(*comparison);
};

ComparisonPage::ComparisonPage(Place a, Place b, CompareOptions options, const MachinePtr& here)
    : Page({std::move(a), std::move(b)}),
      m_options(std::move(options)),
      m_workingMachine(spansMachines() ? here : places().front().machine),
      m_model(new PairTableModel(this))
{
    showTitle();
}

QString ComparisonPage::device() const
{
    return spansMachines() && isConnected() ? tr("This machine's CPU") : Page::device();
}

DetailsPane* ComparisonPage::makeDetails(QSplitter* splitter)
{
    return m_details = new PairDetails(splitter);
}

void ComparisonPage::showTitle(const std::vector<ServedFile>& files)
{
    const bool haveOneName = places().front().name() == places().back().name() && places().front() != places().back();
    const auto nameOfSide = [&](std::size_t side, const std::string& root) {
        const Place& place = places()[side];
        QString name = files.empty() ? place.name() : place.nameOnceOpen(*files[side].checkpoint);
        if (!root.empty())
            return shown(root);
        if (!haveOneName || name != place.name() || places().front().path == places().back().path)
            return name;
        // Checkpoints of two runs tend to have the same name in different folders.
        const auto snapshot = snapshotAt(place.path);
        return snapshot ? name + '@' + shown(snapshot->commit).left(7)
                        : Place{place.machine, place.path + "/.."}.name();
    };
    setWindowTitle(tr("%1 vs %2").arg(nameOfSide(0, m_options.rootA), nameOfSide(1, m_options.rootB)));
}

void ComparisonPage::reload()
{
    m_mirrors.clear();
    catchUp();
}

void ComparisonPage::withdrawAllClear()
{
    m_verdict->setMessage(
        Tone::Warning, tr("Out of date: there is no verdict"),
        tr("The table is from an earlier comparison, and the files or the rules may have changed since."));
}

void ComparisonPage::catchUp()
{
    const auto open = comparisonOpener(places().front(), places().back(),
                                       {readsAllFiles(), m_options, m_allowedBytes, m_mirrors, reading()});
    m_openJob.start(
        [open](const Call& call) {
            const OpenedComparison opened = open(call);
            return std::pair(opened, opened.paired ? std::optional(Layout(*opened.paired)) : std::nullopt);
        },
        [this](std::pair<OpenedComparison, std::optional<Layout>> result) {
            if (result.second)
                showPairs(result.first, std::move(*result.second));
            else
                askToMove(result.first);
        },
        [this](const Error& error) { failToCompare(error); });
    watchOpening(m_openJob);
}

void ComparisonPage::failToCompare(const Error& error)
{
    failToOpen(error);
    if (hasContent() || dynamic_cast<const GroupRefused*>(&error) == nullptr)
        return;
    const QString reason = shownError(error);
    offerInstead(Tone::Bad, tr("These groups cannot be compared"), reason, tr("Choose again..."),
                 [this, reason] { emit choosingAgainWanted(reason); });
    emit groupRefused(reason);
}

void ComparisonPage::askToMove(const OpenedComparison& opened)
{
    showTitle(opened.sides);
    watchFiles(opened.sides);
    const std::uint64_t bytes = opened.bytesToMove;
    const RoomForFetching& room = opened.room;
    const bool fits = bytes <= room.freeBytes;
    const QString where = fits ? tr("They wait in %1 while the tab is open.").arg(shown(room.folder))
                               : tr("They would wait in %1, which has only %2 free. Make room, or start with TMPDIR "
                                    "set to another folder.")
                                     .arg(shown(room.folder), shown(displayBytes(room.freeBytes)));
    offerInstead(fits ? Tone::Plain : Tone::Warning, tr("Fetch %1 to compare?").arg(shown(displayBytes(bytes))),
                 tr("The two files are on different machines, so the values come here to be compared. ") + where,
                 tr("Fetch and compare"), [this, bytes] {
                     m_allowedBytes = bytes;
                     catchUp();
                 });
}

void ComparisonPage::addCommands()
{
    const auto addButton = [this](const QString& label, const QString& purpose, const QKeySequence& key,
                                  const std::function<void()>& run) {
        QPushButton* button = makeButton(label, purpose);
        connect(button, &QPushButton::clicked, addCommand(m_browser, purpose, {key}, run), &QAction::trigger);
        m_browser->addControl(button);
    };
    addButton(tr("Rules..."), tr("Edit the pairing and the rules"), tr("Ctrl+R"), [this] { editRules(); });
    addButton(tr("Swap"), tr("Make B the reference"), tr("Ctrl+T"), [this] { swapSides(); });
    addButton(tr("Report..."), tr("Save a report as HTML or CSV"), tr("Ctrl+Shift+S"), [this] {
        dialogs::chooseSaveTarget(this, tr("Save a report"), "comparison",
                                  {tr("Web page (*.html)"), tr("Table (*.csv)")},
                                  std::bind_front(&ComparisonPage::saveReport, this));
    });
    addCommand(m_browser, tr("Match by values"), {}, [this] { matchByValues(); });
    addOutputCommands();
}

void ComparisonPage::finishWidgets(QWidget* browserParent)
{
    m_details->clearFigures();
    m_verdict = new Notice(this);
    m_verdict->setAccessibleName(tr("Verdict"));
    m_verdict->hide();
    static_cast<QBoxLayout*>(layout())->insertWidget(0, m_verdict);

    m_browser = new PairBrowser(m_model);
    m_browser->setAccessibleName(tr("Comparison"));
    m_map = new ComparisonMap;
    m_types = new FigureGrid(tr("Bytes of each type"), FigureGrid::Form::Row);
    m_types->setContentsMargins(paneMargin, 2, paneMargin, 6);
    useSurface(m_types);
    m_divergences = new DivergenceList(browserParent);
    addCommands();
    connect(m_details, &PairDetails::accepted, this, &ComparisonPage::accept);
    connect(m_map, &ComparisonMap::pairChosen, this, &ComparisonPage::select);
    connect(m_divergences, &DivergenceList::pairChosen, m_browser, &PairBrowser::reveal);
    connect(m_browser, &PairBrowser::currentChanged, this, [this] {
        showCurrentPair();
        if (!m_selectsByItself && !m_browser->showsStandIn())
            m_chosenName = currentName();
    });

    m_leftPane = new QWidget(browserParent);
    auto* column = new QVBoxLayout(m_leftPane);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_map);
    column->addWidget(m_types);
    column->addWidget(m_divergences);
    column->addWidget(m_browser, 1);
    m_leftPane->setFocusProxy(m_browser);
}

void ComparisonPage::showPairs(const OpenedComparison& opened, Layout made)
{
    // Once the user has agreed, small dumps that are being watched come again by themselves.
    constexpr std::uint64_t mostBytesUnasked = 64 << 20;
    m_allowedBytes = m_allowedBytes == 0 ? 0 : mostBytesUnasked;
    m_mirrors = opened.mirrors;
    m_bytesToMove = opened.bytesToMove;
    m_engine = opened.engine;
    freeLater(std::exchange(m_comparison, opened.paired));
    const QScopedValueRollback byItself(m_selectsByItself, true);
    m_model->reset(std::move(made.table));
    if (!hasContent()) {
        m_verdict->show();
        showBrowser(m_leftPane, 45);
    }
    m_types->setFigures(made.types);
    m_types->setVisible(!made.types.isEmpty());
    m_browser->putWorstFirst(!made.types.isEmpty());
    m_details->offerQuantization(!made.types.isEmpty());
    m_map->setLayoutOfPairs(std::move(made.map));
    m_map->setComparison(m_comparison);
    m_divergences->setComparison(*m_comparison);
    m_browser->select(currentName().empty() ? 0 : m_model->positionOf(currentName()).value_or(0));
    showTitle(opened.sides);
    announce(opened.sides);
    postFolderScope(opened.sides);
    postReadingSwitches(opened.sides);
    if (!places().front().results.isEmpty() && !canTakeResults())
        notices().post(Tone::Warning, tr("The results are not used, since the two files are on different machines"));
    if (pairsLittle(*m_comparison))
        notices().post(Tone::Warning, tr("Many tensors have no partner"),
                       tr("Their values can pair them, even where one side fuses or renames them."),
                       tr("Match by values"), [this] { matchByValues(); });
    startMeasuring();
}

void ComparisonPage::startMeasuring()
{
    m_verdict->setMessage(Tone::Plain, tr("Comparing %1…").arg(shown(counted(m_comparison->pairs.size(), "pair"))),
                          tr("The table fills in as it goes."));
    m_measureJob.start([engine = m_engine, request = requests::Measure{m_comparison, resultsFolder()}](
                           const Call& call) { return Judged{engine->ask(request, call)}; },
                       [this](const Judged& result) {
                           postResultsUse(m_measureJob.collectNews().resultsUse);
                           showVerdict(result);
                       },
                       [this](const Error& error) {
                           m_verdict->setMessage(Tone::Warning, tr("There is no verdict"),
                                                 isLoss(error) ? tr("The comparison was cut off.") : QString());
                           if (!isLoss(error))
                               notices().post(Tone::Bad, tr("The comparison failed"), shownError(error),
                                              tr("Try again"), [this] { startMeasuring(); });
                       });
    const QString fetching = tr("Fetching %1 and comparing").arg(shown(displayBytes(m_bytesToMove)));
    watch(m_measureJob, m_bytesToMove == 0 ? tr("Comparing") : fetching, [this] {
        showMeasuredPairs();
        m_verdict->setMessage(Tone::Plain, tr("There is no verdict yet"));
        notices().post(Tone::Plain, tr("The comparison was cancelled"), {}, tr("Start again"),
                       [this] { startMeasuring(); });
    });
}

void ComparisonPage::poll()
{
    if (m_measureJob.isRunning())
        showMeasuredPairs();
}

void ComparisonPage::showMeasuredPairs()
{
    News news = m_measureJob.collectNews();
    postResultsUse(news.resultsUse);
    if (news.pairs.empty())
        return;
    m_model->addMeasured(std::move(news.pairs));
    showCurrentPair();
    // Drawing very many again and again would hold up the window.
    constexpr std::size_t mostPairsDrawnEarly = 5000;
    if (m_comparison->pairs.size() <= mostPairsDrawnEarly)
        m_map->setComparison(m_model->comparison());
}

void ComparisonPage::showVerdict(const Judged& result)
{
    const auto& [judged, text, nextStep, tone, mostTelling] = result;
    const QScopedValueRollback byItself(m_selectsByItself, true);
    freeLater(std::exchange(m_comparison, judged));
    m_model->setJudged(judged);
    m_map->setComparison(judged);
    m_divergences->setComparison(*judged);
    m_verdict->setMessage(tone, shown(text.headline), shown(text.cause), shown(text.figures));
    if (nextStep)
        m_verdict->setCode(shown(nextStep->advice), QString::fromStdString(nextStep->code));
    if (isOutOfDate())
        withdrawAllClear();
    postWarnings(*judged);
    const std::optional<int> chosen = m_chosenName ? m_model->positionOf(*m_chosenName) : std::nullopt;
    m_browser->select(chosen.value_or(mostTelling));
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
    if (const std::optional<int> position = m_browser->currentPosition()) {
        const TensorPair pair = m_model->pairAt(*position);
        m_details->showPair(m_engine, m_comparison, *position, pair);
        m_map->setCurrentPair(*position);
        m_divergences->setCurrentPair(*position);
        noteSelection(pair.name());
    } else {
        m_details->showNothing();
        emit statusChanged();
    }
}

bool ComparisonPage::select(const std::string& name)
{
    const std::optional<int> position = m_model->positionOf(name);
    if (position)
        m_browser->reveal(*position);
    return position.has_value();
}

NameList ComparisonPage::names() const
{
    if (!m_comparison)
        return {};
    return {static_cast<std::size_t>(positionsIn(*m_comparison)), [comparison = m_comparison](std::size_t position) {
                return nameAt(*comparison, static_cast<int>(position));
            }};
}

std::vector<TensorAddress> ComparisonPage::pointedTensors() const
{
    const std::optional<int> position = m_browser != nullptr ? m_browser->currentPosition() : std::nullopt;
    // After a swap the places are no longer those of the table.
    if (!position || m_openJob.isRunning() || isOutOfDate())
        return {};
    const TensorPair pair = m_model->pairAt(*position);
    std::vector<TensorAddress> addresses;
    if (pair.a != nullptr)
        addresses.push_back({places().front(), readsAllFiles(), pair.a->name, reading()});
    if (pair.b != nullptr)
        addresses.push_back({places().back(), readsAllFiles(), pair.b->name, reading()});
    return addresses;
}

void ComparisonPage::focusFilter()
{
    if (m_browser != nullptr)
        m_browser->focusFilter();
}

std::optional<std::size_t> ComparisonPage::currentPair() const
{
    const std::optional<int> position = m_browser != nullptr ? m_browser->currentPosition() : std::nullopt;
    if (position && std::cmp_less(*position, m_comparison->pairs.size()))
        return *position;
    return std::nullopt;
}

QString ComparisonPage::pythonLine() const
{
    if (!currentPair())
        return {};
    const TensorPair& pair = m_comparison->pairs[*currentPair()];
    return QString::fromStdString(io::pythonLine(*m_comparison->a, *pair.a, "a") + '\n' +
                                  io::pythonLine(*m_comparison->b, *pair.b, "b"))
        .trimmed();
}

QString ComparisonPage::summary() const
{
    if (!m_comparison)
        return {};
    const auto spell = [this](const Checkpoint& file) {
        const auto snapshot = io::parseSnapshotPath(file.path);
        const bool isModel = snapshot && snapshot->file.empty();
        return m_workingMachine->spell(shown(isModel ? snapshot->id + '@' + snapshot->commit.substr(0, 7) : file.path));
    };
    return tr("%1  ·  A: %2  ·  B: %3")
        .arg(shown(counted(m_comparison->pairs.size(), "pair")), spell(*m_comparison->a), spell(*m_comparison->b));
}

} // namespace tl
