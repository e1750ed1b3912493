#include "app/gui/comparison_page.h"

#include "app/gui/distribution_loader.h"
#include "app/gui/pair_details.h"
#include "io/open.h"
#include "model/compare/verdict_text.h"
#include "model/core/display.h"
#include "views/descriptions.h"
#include "views/distribution_view.h"
#include "views/figures.h"
#include "views/notice.h"
#include "views/pair_browser.h"
#include "views/plain_text.h"

#include <QBoxLayout>
#include <QFile>

namespace tl {
namespace {

/// Checkpoints of two runs tend to have the same name in different folders.
QString titleOf(const QString& pathA, const QString& pathB)
{
    const QString up = displayName(pathA) == displayName(pathB) && pathA != pathB ? "/.." : "";
    return ComparisonPage::tr("%1 vs %2").arg(displayName(pathA + up), displayName(pathB + up));
}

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
    const auto changed = std::ranges::find(comparison.pairs, PairStatus::Changed, &TensorPair::status);
    return static_cast<int>(comparison.firstDivergence.value_or(
        changed == comparison.pairs.end() ? 0 : changed - comparison.pairs.begin()));
}

} // namespace

ComparisonPage::ComparisonPage(const QString& pathA, const QString& pathB, std::shared_ptr<Reducer> reducer)
    : Page(titleOf(pathA, pathB), {pathA, pathB}), m_reducer(std::move(reducer))
{
    m_openJob.start(
        [a = QFile::encodeName(pathA).toStdString(),
         b = QFile::encodeName(pathB).toStdString()](const std::stop_token& stop, Progress&) {
            CheckpointPtr reference = io::openCheckpoint(a, stop);
            return std::make_shared<const Comparison>(
                pairByName(std::move(reference), io::openCheckpoint(b, stop), {}));
        },
        [this](const ComparisonPtr& paired) { showPairs(paired); }, [this](const Error& error) { failToOpen(error); });
    watchOpening(m_openJob);
}

void ComparisonPage::showPairs(const ComparisonPtr& paired)
{
    m_model = new PairTableModel(paired, this);
    m_browser = new PairBrowser(m_model);
    m_verdict = new Notice(this);
    m_verdict->setAccessibleName(tr("Verdict"));
    static_cast<QBoxLayout*>(layout())->insertWidget(0, m_verdict);
    m_details = new PairDetails(m_reducer);
    showContent(m_browser, m_details, 45);
    announce({paired->a, paired->b});
    m_browser->select(0);
    showCurrentPair();
    connect(m_browser, &PairBrowser::currentChanged, this, [this] {
        m_userHasChosen = true;
        showCurrentPair();
    });
    startMeasuring(paired);
}

void ComparisonPage::startMeasuring(const ComparisonPtr& paired)
{
    m_verdict->setMessage(Tone::Plain, tr("Comparing %1…").arg(shown(counted(paired->pairs.size(), "pair"))),
                          tr("Select a pair to see its histograms meanwhile."));
    m_measureJob.start(
        [paired](const std::stop_token& stop, Progress& progress) {
            auto comparison = std::make_shared<Comparison>(*paired);
            evaluate(*comparison, {}, progress, stop);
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

void ComparisonPage::showVerdict(const ComparisonPtr& judged)
{
    m_model->update(judged);
    m_verdict->setMessage(toneOfVerdict(*judged), shown(verdictSentence(*judged)), shown(verdictBasis(*judged)));
    if (!m_userHasChosen)
        m_browser->select(mostTellingRow(*judged));
    showCurrentPair();
    emit statusChanged();
}

void ComparisonPage::showCurrentPair()
{
    const std::optional<int> row = m_browser->currentRow();
    if (!row)
        return;
    m_details->showPair(m_model->pairAt(*row));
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

QString ComparisonPage::summary() const
{
    if (m_model == nullptr)
        return {};
    const Comparison& comparison = m_model->comparison();
    return tr("%1  ·  A: %2  ·  B: %3")
        .arg(shown(counted(comparison.pairs.size(), "pair")), shown(comparison.a->path), shown(comparison.b->path));
}

} // namespace tl
