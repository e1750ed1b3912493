#include "app/gui/run/run_page.h"

#include "app/gui/loaders/failure_message.h"
#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/run/course_view.h"
#include "views/run/timeline_view.h"

#include <QFile>
#include <QSplitter>

namespace tl {

RunPage::RunPage(const Place& folder) : Page({folder})
{
    setWindowTitle(folder.name());
    addCommand(this, tr("Read every checkpoint again"), {}, [this] { follow(false); });
    addCommand(this, tr("Open the folder as files"), {}, [this] { emit filesWanted(places().front()); });
}

DetailsPane* RunPage::makeDetails(QSplitter* splitter)
{
    m_course = new CourseView(splitter);
    return nullptr;
}

void RunPage::reload()
{
    follow(true);
}

void RunPage::follow(bool recalls)
{
    const Place& folder = places().front();
    const std::string results = recalls ? resultsFolder() : std::string();
    const bool usesCache = recalls && results.empty();
    const requests::FollowRun request{
        {{QFile::encodeName(folder.path).toStdString()}}, usesCache, usesCache ? m_allowedBytes : UINT64_MAX, results};
    m_resultsUse.reset();
    m_followJob.start(
        [connect = folder.machine->connection(), request](const Call& call) {
            const EnginePtr engine = connect(call);
            return std::pair(engine->ask(request, call), engine);
        },
        [this](const auto& result) { showRun(result.first, result.second); },
        [this](const Error& error) { failToOpen(error); });
    watchOpening(m_followJob, tr("Reading the run"));
}

void RunPage::poll()
{
    News news = m_followJob.collectNews();
    if (news.resultsUse)
        m_resultsUse = news.resultsUse;
    postResultsUse(news.resultsUse);
    if (news.series && !news.series->steps.empty() && m_followJob.isRunning())
        showSeries(std::move(*news.series));
}

void RunPage::showRun(const FollowedRun& run, const EnginePtr& engine)
{
    const std::string path = QFile::encodeName(places().front().path).toStdString();
    const auto folder = std::make_shared<Checkpoint>();
    folder->path = path;
    const ServedFile watched{{.checkpoint = folder, .watchedPaths = {path}, .stamp = run.stamp}, engine};
    const auto readAll = [this] {
        m_allowedBytes = UINT64_MAX;
        reload();
    };
    const QString question = tr("Read %1 of checkpoints?").arg(shown(displayBytes(run.series.bytesLeft)));
    if (run.series.steps.empty() && run.series.bytesLeft != 0) {
        watchFiles({watched});
        return offerInstead(Tone::Plain, question,
                            tr("That gives the timeline of this run. To see its files instead, press Ctrl+K and choose "
                               "\"Open the folder as files\"."),
                            tr("Read"), readAll);
    }
    if (run.series.steps.empty()) {
        watchFiles({watched});
        return failToOpen(run.series.skipped.empty() ? Error("no checkpoint has a step", path)
                                                     : run.series.skipped.front());
    }
    m_engine = engine;
    m_countedTensor.clear();
    announce({watched});
    showSeries(run.series);
    postReports();
    const std::optional<ResultsUse> lastHeard = m_followJob.collectNews().resultsUse;
    postResultsUse(lastHeard ? lastHeard : m_resultsUse);
    if (run.series.bytesLeft != 0)
        notices().post(Tone::Plain, question, tr("The timeline stops before them."), tr("Read"), readAll);
}

void RunPage::showSeries(Series series)
{
    for (const RunStep& step : series.steps) {
        if (!step.isRemembered)
            m_readPaths.insert(step.path);
    }
    const bool hasLostItsStart = m_lastAbnormal && series.steps.front().step > m_lastAbnormal->steps.front().step;
    if (hasLostItsStart && !series.isAbnormal())
        series.doubts.insert(series.doubts.begin(), "before its oldest checkpoints were deleted, the finding was: " +
                                                        describeFinding(*m_lastAbnormal));
    m_series = std::make_shared<const Series>(std::move(series));
    if (m_series->firstAbnormal)
        m_lastAbnormal = m_series;
    if (m_timeline == nullptr) {
        m_timeline = new TimelineView;
        showBrowser(m_timeline, 63);
        connect(m_timeline, &TimelineView::selectionChanged, this, &RunPage::showSelection);
        connect(m_timeline, &TimelineView::comparisonWanted, this, [this](std::size_t position) {
            emit comparisonWanted(placeOfStep(position - 1), placeOfStep(position));
        });
        connect(m_course, &CourseView::tensorChosen, m_timeline, &TimelineView::selectTensor);
        connect(m_course, &CourseView::stepChosen, m_timeline, &TimelineView::selectStep);
    }
    m_timeline->setSeries(m_series);
    showFinding();
}

void RunPage::showFinding()
{
    const bool isWhole = m_series->bytesLeft == 0 && m_series->skipped.empty() && m_series->doubts.empty();
    Tone tone = isWhole ? Tone::Good : Tone::Warning;
    if (m_series->isAbnormal())
        tone = Tone::Bad;
    else if (isWhole && unreadSteps() != 0)
        tone = Tone::Plain;
    QStringList notes;
    const std::string finding = describeFinding(*m_series);
    for (const std::string& note : m_series->warnings()) {
        if (!finding.ends_with(note))
            notes.append(shownSentence(note));
    }
    m_timeline->finding().setMessage(tone, shown(finding), {}, firstFew(notes, 2));
    m_timeline->finding().setToolTip(plainToolTip(notes.join('\n')));
}

void RunPage::postReports()
{
    QStringList skipped;
    for (const Error& error : m_series->skipped)
        skipped.append(displayName(QFile::decodeName(error.file().c_str())) + ": " + shown(error.cause()));
    if (!skipped.isEmpty())
        notices().post(Tone::Warning, tr("Skipped %1").arg(shown(counted(m_series->skipped.size(), "checkpoint"))),
                       firstFew(skipped));
    if (unreadSteps() != 0)
        notices().post(
            Tone::Plain,
            tr("The figures of %1 are from an earlier reading").arg(shown(counted(unreadSteps(), "checkpoint"))), {},
            tr("Read them again"), [this] { follow(false); });
}

void RunPage::withdrawAllClear()
{
    if (!m_series->isAbnormal() && m_series->bytesLeft == 0)
        m_timeline->finding().setMessage(Tone::Warning, tr("Out of date: there is no finding"),
                                         tr("The timeline is from before the folder changed."));
}

void RunPage::showSelection()
{
    const std::string& name = m_series->tensors[m_timeline->tensor()].name;
    m_course->showCourse(m_series, m_timeline->tensor(), m_timeline->neighbours(), m_timeline->position());
    noteSelection(name);
    if (std::exchange(m_countedTensor, name) != name)
        loadHistograms();
}

void RunPage::loadHistograms()
{
    constexpr std::uint32_t bins = 96;
    if (!m_engine)
        return m_course->showMessage(tr("Histograms follow once the run is read"), {}, Tone::Muted);
    requests::CountOverRun request{.name = m_countedTensor, .bins = bins};
    // More ridges than this would run together, so a long run shows evenly spaced ones.
    constexpr std::size_t mostRidges = 48;
    const std::size_t count = std::min(m_series->steps.size(), mostRidges);
    std::vector<std::uint64_t> steps;
    for (std::size_t i = 0; i < count; ++i) {
        const RunStep& step = m_series->steps[count == 1 ? 0 : i * (m_series->steps.size() - 1) / (count - 1)];
        steps.push_back(step.step);
        request.run.paths.push_back(step.path);
    }
    m_course->showMessage(tr("Counting the values…"), {}, Tone::Muted);
    m_histogramJob.ask(
        m_engine, request,
        [this, steps](const std::vector<Histogram>& histograms) { m_course->showHistograms(steps, histograms); },
        [this](const Error& error) { showFailure(*m_course, error); });
}

Place RunPage::placeOfStep(std::size_t position) const
{
    return {places().front().machine, QFile::decodeName(m_series->steps[position].path.c_str())};
}

std::size_t RunPage::unreadSteps() const
{
    return std::ranges::count_if(m_series->steps,
                                 [this](const RunStep& step) { return !m_readPaths.contains(step.path); });
}

bool RunPage::select(const std::string& name)
{
    return m_timeline != nullptr && m_timeline->selectTensor(name);
}

NameList RunPage::names() const
{
    if (!m_series)
        return {};
    return {m_series->tensors.size(),
            [series = m_series](std::size_t index) -> std::string_view { return series->tensors[index].name; }};
}

std::vector<TensorAddress> RunPage::pointedTensors() const
{
    if (m_timeline == nullptr)
        return {};
    return {{placeOfStep(m_timeline->position()), false, m_series->tensors[m_timeline->tensor()].name}};
}

QString RunPage::summary() const
{
    return m_series ? shown(counted(m_series->steps.size(), "checkpoint") + ", " +
                            counted(m_series->tensors.size(), "tensor"))
                    : QString();
}

} // namespace tl
