#include "app/gui/compare/pair_details.h"

#include "app/gui/loaders/distribution_loader.h"
#include "app/gui/loaders/errors_loader.h"
#include "app/gui/loaders/picture_loader.h"
#include "model/compare/paired_values.h"
#include "model/compare/verdict_text.h"
#include "views/compare/errors_view.h"
#include "views/file/distribution_view.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/descriptions.h"
#include "views/kit/figures.h"
#include "views/kit/plain_text.h"
#include "views/kit/subject_header.h"
#include "views/picture/picture_view.h"
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QTabWidget>

namespace tl {

PairDetails::PairDetails(std::shared_ptr<Reducer> reducer, QWidget* parent)
    : DetailsPane(reducer, parent),
      m_reducer(std::move(reducer)),
      m_difference(new FigureGrid(tr("Difference"), FigureGrid::Heading::Hidden)),
      m_sides{distribution->addFigures(tr("A, the reference")), distribution->addFigures(tr("B"))},
      m_causeText(makeLabel()),
      m_undo(new QCheckBox(tr("Undo it in the views"))),
      m_presentation(makeChoice(tr("How to show A and B (W); hold X to swap them"),
                                {tr("Side by side"), tr("Wipe"), tr("Difference")})),
      m_kind(makeChoice(tr("Kind of difference (D)"), {tr("B − A"), tr("|B − A|"), tr("|B − A| / |A|")}))
{
    auto* errors = new ErrorsView;
    m_errors = new ErrorsLoader(errors, m_reducer);
    insertView(3, errors, "errors", tr("Errors"));
    showView("values");
    header->setSubject(tr("Nothing is selected"), tr("Choose a pair in the table."));
    m_causeText->setAccessibleName(tr("Cause"));
    m_undo->hide();

    auto* cause = new QHBoxLayout;
    cause->addWidget(m_causeText, 1);
    cause->addWidget(m_undo);
    auto* facts = new QVBoxLayout;
    facts->setContentsMargins(18, 0, 18, 2);
    facts->setSpacing(6);
    facts->addWidget(m_difference);
    facts->addLayout(cause);
    static_cast<QBoxLayout*>(layout())->insertLayout(1, facts);
    tabs->setCornerWidget(makeControls());

    connect(m_undo, &QCheckBox::clicked, this, &PairDetails::loadViews);
    connect(errors, &ErrorsView::elementChosen, this, &DetailsPane::goTo);
    connect(distributionLoader, &DistributionLoader::summariesReady, this,
            [this](const std::vector<Summary>& summaries) {
                if (m_pair.a != nullptr)
                    m_sides[0]->setFigures(summaryFigures(summaries.front()));
                if (m_pair.b != nullptr)
                    m_sides[1]->setFigures(summaryFigures(summaries.back()));
            });
}

QWidget* PairDetails::makeControls()
{
    auto* controls = new QWidget;
    auto* layout = new QHBoxLayout(controls);
    layout->setContentsMargins(0, 0, 18, 3);
    layout->addWidget(m_presentation);
    layout->addWidget(m_kind);
    const auto cycle = [](QComboBox* box) {
        return [box] { box->setCurrentIndex((box->currentIndex() + 1) % box->count()); };
    };
    addCommand(this, tr("Side by side, wipe or difference"), {Qt::Key_W}, cycle(m_presentation));
    addCommand(this, tr("Signed, absolute or relative difference"), {Qt::Key_D}, cycle(m_kind));
    setContextMenuPolicy(Qt::NoContextMenu);
    connect(m_kind, &QComboBox::currentIndexChanged, this, &PairDetails::loadViews);
    connect(m_presentation, &QComboBox::currentIndexChanged, this, [this](int index) {
        for (PictureView* view : {values, image})
            view->setPresentation(static_cast<Presentation>(index));
    });
    connect(tabs, &QTabWidget::currentChanged, controls,
            [this, controls] { controls->setEnabled(currentView() == "values" || currentView() == "image"); });
    return controls;
}

void PairDetails::showPair(const ComparisonPtr& comparison, const TensorPair& pair)
{
    const bool isSame = m_comparison && m_pair.a == pair.a && m_pair.b == pair.b && m_pair.name() == pair.name() &&
                        m_pair.metrics.has_value() == pair.metrics.has_value() &&
                        m_comparison->mask == comparison->mask;
    if (isSame && m_pair.status == pair.status)
        return;
    const bool wasUndone = m_undo->isChecked();
    m_comparison = comparison;
    m_pair = pair;
    header->setSubject(shown(pair.name()), describePair(pair));
    m_difference->setFigures(differenceFigures(pair.metrics));
    m_undo->setChecked(false);
    findCause();
    if (!isSame || wasUndone)
        loadViews();
}

void PairDetails::findCause()
{
    m_causeJob.cancel();
    showCause(m_pair.cause);
    if (!m_pair.needsExplaining() || m_pair.status == PairStatus::Diverges)
        return;
    m_causeText->setText(tr("Looking for a cause…"));
    m_causeJob.start([comparison = m_comparison, pair = m_pair, reducer = m_reducer](
                         const std::stop_token& stop, Progress&) { return explain(*comparison, pair, *reducer, stop); },
                     [this](std::shared_ptr<const Cause> cause) { showCause(std::move(cause)); },
                     [this](const Error& error) { m_causeText->setText(shownSentence(error.cause())); });
}

void PairDetails::showCause(std::shared_ptr<const Cause> cause)
{
    m_pair.cause = std::move(cause);
    m_undo->setVisible(m_pair.cause != nullptr);
    setTone(m_causeText, m_pair.cause ? Tone::Plain : Tone::Muted);
    m_causeText->setText(m_pair.cause ? shown(causeSentence(*m_pair.cause))
                         : m_pair.needsExplaining()
                             ? tr("No transpose, scale, shift or other simple change explains it.")
                             : QString(" "));
}

void PairDetails::loadViews()
{
    if (!m_comparison)
        return;
    std::optional<AlignedPair> sides;
    if (m_undo->isChecked())
        sides = m_pair.cause->undone;
    else if (m_pair.metrics)
        sides = alignedSides(*m_comparison, m_pair);
    const bool isJudged = m_pair.metrics && !m_undo->isChecked();
    m_errors->load(isJudged ? judgedSides(*m_comparison, m_pair) : sides);

    std::vector<Tensor> tensors;
    for (const Tensor* tensor : {m_pair.a, m_pair.b}) {
        if (tensor != nullptr)
            tensors.push_back(*tensor);
    }
    for (FigureGrid* side : m_sides)
        side->setFigures(summaryFigures(std::nullopt));
    distributionLoader->load(m_undo->isChecked() ? std::vector{sides->a, sides->b} : tensors);

    QStringList titles{"A"};
    if (sides) {
        tensors = {sides->a, sides->b, differenceTensor(*sides, static_cast<DifferenceKind>(m_kind->currentIndex()))};
        titles = {"A", "B", m_kind->currentText()};
    }
    tensors.resize(titles.size());
    valuesLoader->load(tensors, titles);
    imageLoader->load(tensors, titles);
}

} // namespace tl
