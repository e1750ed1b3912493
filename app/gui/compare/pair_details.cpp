#include "app/gui/compare/pair_details.h"

#include "app/gui/loaders/distribution_loader.h"
#include "app/gui/loaders/errors_loader.h"
#include "app/gui/loaders/picture_loader.h"
#include "app/gui/loaders/quantization_loader.h"
#include "model/compare/layout_rules.h"
#include "model/compare/verdict_text.h"

#include "views/compare/curves_view.h"
#include "views/compare/errors_view.h"
#include "views/compare/quantization_view.h"
#include "views/file/distribution_view.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/descriptions.h"
#include "views/kit/figures.h"
#include "views/kit/plain_text.h"
#include "views/kit/subject_header.h"
#include "views/picture/picture_view.h"
#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTabWidget>

namespace tl {

PairDetails::PairDetails(QWidget* parent)
    : DetailsPane(parent),
      m_difference(new FigureGrid(tr("Difference"), FigureGrid::Form::Row)),
      m_sides{distribution->addFigures(tr("A, the reference")), distribution->addFigures(tr("B"))},
      m_causeText(makeLabel()),
      m_undo(new QCheckBox(tr("Undo it in the views"))),
      m_accept(makeButton(tr("Accept"), tr("Take this for a convention of the module in every layer, and go on"))),
      m_presentation(makeChoice(tr("How to show A and B (W); hold X to swap them"),
                                {tr("Side by side"), tr("Wipe"), tr("Difference")})),
      m_kind(makeChoice(tr("Kind of difference (D)"), {tr("B − A"), tr("|B − A|"), tr("|B − A| / |A|")})),
      m_curves(new CurvesView),
      m_quantizationView(new QuantizationView),
      m_quantization(new QuantizationLoader(m_quantizationView))
{
    auto* errors = new ErrorsView;
    m_errors = new ErrorsLoader(errors);
    insertView(3, errors, "errors", tr("Errors"));
    insertView(4, m_curves, "curves", tr("Curves"));
    insertView(5, m_quantizationView, "quantization", tr("Quantization"));
    offerQuantization(false);
    QSizePolicy keepsRoom = tabs->sizePolicy();
    keepsRoom.setRetainSizeWhenHidden(true);
    tabs->setSizePolicy(keepsRoom);
    addViewCommands();
    showView("values");
    header->setSubject(tr("Nothing is selected"), tr("Choose a pair in the table."));
    m_causeText->setAccessibleName(tr("Cause"));
    m_causeText->setMinimumHeight(m_accept->sizeHint().height());
    m_undo->hide();
    addAcceptCommand();

    auto* cause = new QHBoxLayout;
    cause->addWidget(m_causeText, 1);
    cause->addWidget(m_undo);
    cause->addWidget(m_accept);
    auto* facts = new QVBoxLayout;
    facts->setContentsMargins(paneMargin, 3, paneMargin, 0);
    facts->setSpacing(2);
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

void PairDetails::addAcceptCommand()
{
    m_acceptCommand = addCommand(this, tr("Accept the cause as a convention"), {},
                                 [this] { emit accepted(acceptanceOf(m_pair, *m_pair.cause)); });
    connect(m_accept, &QPushButton::clicked, m_acceptCommand, &QAction::trigger);
    showCause(nullptr);
}

QWidget* PairDetails::makeControls()
{
    auto* controls = new QWidget;
    auto* layout = new QHBoxLayout(controls);
    layout->setContentsMargins(0, 0, paneMargin, 0);
    for (QComboBox* choice : {m_presentation, m_kind}) {
        choice->setProperty("role", "inline");
        layout->addWidget(choice);
    }
    const auto cycle = [](QComboBox* box) {
        return [box] { box->setCurrentIndex((box->currentIndex() + 1) % box->count()); };
    };
    addCommand(this, tr("Side by side, wipe or difference"), {Qt::Key_W}, cycle(m_presentation));
    addCommand(this, tr("Signed, absolute or relative difference"), {Qt::Key_D}, cycle(m_kind));

    connect(m_kind, &QComboBox::currentIndexChanged, this, &PairDetails::loadViews);
    connect(m_presentation, &QComboBox::currentIndexChanged, this, [this](int index) {
        for (PictureView* view : {values, image})
            view->setPresentation(static_cast<Presentation>(index));
    });
    connect(tabs, &QTabWidget::currentChanged, controls,
            [this, controls] { controls->setVisible(currentView() == "values" || currentView() == "image"); });
    return controls;
}

void PairDetails::showPair(EnginePtr engine, const ComparisonPtr& comparison, std::size_t position,
                           const TensorPair& pair)
{
    const bool isSame = m_comparison && m_pair.a == pair.a && m_pair.b == pair.b && m_pair.name() == pair.name() &&
                        m_pair.metrics.has_value() == pair.metrics.has_value() && m_pair.layout == pair.layout &&
                        m_comparison->mask == comparison->mask;
    if (isSame && m_pair.status == pair.status && m_comparison == comparison)
        return;
    const bool wasUndone = m_undo->isChecked();
    m_engine = std::move(engine);
    m_comparison = comparison;
    m_position = position;
    m_pair = pair;
    header->setSubject(shown(pair.name()), describePair(pair));
    m_difference->setFigures(differenceFigures(pair.metrics));
    for (QWidget* part : QList<QWidget*>{m_difference, m_causeText, tabs})
        part->show();
    m_undo->setChecked(false);
    findCause();
    if (pair.metrics)
        m_quantizationView->showPair(pair);
    if (!isSame || wasUndone)
        loadViews();
}

void PairDetails::offerQuantization(bool isOffered)
{
    const int tab = indexOfView("quantization");
    if (tabs->isTabEnabled(tab) == isOffered)
        return;
    if (tabs->currentIndex() == tab)
        showView("values");
    tabs->setTabEnabled(tab, isOffered);
    tabs->setTabVisible(tab, isOffered);
    showView("quantization");
}

void PairDetails::clearFigures()
{
    m_difference->setFigures(differenceFigures(std::nullopt));
    for (FigureGrid* side : m_sides)
        side->setFigures(summaryFigures(std::nullopt));
}

void PairDetails::showNothing()
{
    m_comparison.reset();
    m_causeJob.cancel();
    showCause(nullptr);
    header->setSubject(tr("No pair is shown"), tr("Nothing matches the filter. Press Esc in it to clear it."));
    for (QWidget* part : QList<QWidget*>{m_difference, m_causeText, m_undo, tabs})
        part->hide();
}

void PairDetails::findCause()
{
    m_causeJob.cancel();
    showCause(m_pair.cause);
    if (!m_comparison->verdict || !m_pair.needsExplaining() || m_pair.cause ||
        m_comparison->isExplainedUnasked(m_position))
        return;
    m_causeText->setText(tr("Looking for a cause…"));
    m_causeJob.ask(
        m_engine, requests::Explain{m_comparison, m_position},
        [this](std::shared_ptr<const Cause> cause) { showCause(std::move(cause)); },
        [this](const Error& error) {
            m_causeText->setText(isLoss(error) ? tr("Not connected, so no cause was sought.")
                                               : shownSentence(error.cause()));
        });
}

void PairDetails::showCause(std::shared_ptr<const Cause> cause)
{
    m_pair.cause = std::move(cause);
    m_undo->setVisible(m_pair.cause && m_pair.cause->undone);
    showCurves(m_pair.cause && m_pair.cause->curves ? &*m_pair.cause->curves : nullptr);
    const bool isConvention = m_pair.cause && !m_pair.cause->convention.empty();
    m_accept->setVisible(isConvention);
    m_acceptCommand->setEnabled(isConvention);
    const bool isUnexplained = m_comparison && m_comparison->verdict && m_pair.needsExplaining();
    setTone(m_causeText, m_pair.cause ? Tone::Plain : Tone::Muted);
    if (m_pair.cause)
        m_causeText->setText(shown(causeSentence(*m_pair.cause)) + ' ' +
                             shownSentence(describeErrorLeft(*m_pair.cause)));
    else if (isUnexplained && !m_pair.metrics)
        m_causeText->setText(
            tr("No simple change makes the shapes agree, so the pictures are of A alone. Pin shows both."));
    else if (isUnexplained)
        m_causeText->setText(tr("No transpose, scale, shift or other simple change explains it."));
    else
        m_causeText->setText(" "); // It keeps its height.
}

void PairDetails::showCurves(const ActivationCurves* curves)
{
    const int tab = indexOfView("curves");
    const bool hadCurves = tabs->isTabVisible(tab);
    if (curves == nullptr && tabs->currentIndex() == tab)
        showView(m_viewBeforeCurves);
    tabs->setTabEnabled(tab, curves != nullptr);
    tabs->setTabVisible(tab, curves != nullptr);
    if (curves == nullptr)
        return;
    m_curves->setCurves(*curves);
    // The other views show next to nothing of such a difference.
    if (!hadCurves) {
        m_viewBeforeCurves = currentView();
        showView("curves");
    }
}

std::optional<PairView> PairDetails::pairView() const
{
    if (m_undo->isChecked())
        return PairView{.comparison = m_comparison, .position = m_position, .undone = m_pair.cause};
    if (m_pair.metrics)
        return PairView{.comparison = m_comparison, .position = m_position, .layout = m_pair.layout};
    return std::nullopt;
}

void PairDetails::loadViews()
{
    if (!m_comparison)
        return;
    const std::optional<PairView> view = pairView();
    std::optional<PairView> judgedView = view;
    if (judgedView && !judgedView->undone)
        judgedView->fills = m_pair.metrics.value().ignoredFills();
    m_errors->load(m_engine, judgedView);
    m_quantization->load(m_engine, judgedView);

    Subjects stored;
    if (m_pair.a != nullptr)
        stored.push_back(Subject::of(m_comparison->a, *m_pair.a));
    if (m_pair.b != nullptr)
        stored.push_back(Subject::of(m_comparison->b, *m_pair.b));
    Subjects layers{stored.front()};
    QStringList titles{"A"};
    if (view) {
        const auto kind = static_cast<DifferenceKind>(m_kind->currentIndex());
        layers = {Subject{PairLayer{*view, PairLayer::Part::A}}, Subject{PairLayer{*view, PairLayer::Part::B}},
                  Subject{PairLayer{*view, PairLayer::Part::Difference, kind}}};
        titles = {"A", "B", m_kind->currentText()};
    }

    for (FigureGrid* side : m_sides)
        side->setFigures(summaryFigures(std::nullopt));
    // A fused tensor's other parts are no part of this pair.
    const bool showsLayers = m_undo->isChecked() || (view && !view->layout.keepsValues());
    distributionLoader->load(m_engine, showsLayers ? Subjects{layers[0], layers[1]} : stored);
    valuesLoader->load(m_engine, layers, titles);
    imageLoader->load(m_engine, layers, titles);
    // The first slice may well hold no difference at all.
    if (const std::optional<Shape> worst = m_pair.metrics ? m_pair.metrics->maxAbsIndex : std::nullopt) {
        for (PictureView* picture : {values, image})
            picture->suggestSliceOf(*worst);
    }
}

} // namespace tl
