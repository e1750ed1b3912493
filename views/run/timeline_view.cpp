#include "views/run/timeline_view.h"

#include "model/core/display.h"
#include "views/kit/controls.h"
#include "views/kit/line_label.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QComboBox>
#include <QPushButton>
#include <QVBoxLayout>

namespace tl {

TimelineView::TimelineView(QWidget* parent)
    : QWidget(parent),
      m_finding(new Notice),
      m_readout(new LineLabel(Tone::Plain, Qt::ElideMiddle)),
      m_measure(makeChoice(tr("Colour by"), {})),
      m_compare(makeButton({}, tr("Open a comparison of this checkpoint with the one before it"))),
      m_plot(new TimelinePlot)
{
    for (const QString& title : runMeasureTitles())
        m_measure->addItem(tr("Colour by %1").arg(title.toLower()));
    m_finding->setAccessibleName(tr("Finding"));
    m_readout->setAccessibleName(tr("Chosen cell"));
    auto* key = new LineLabel(Tone::Muted, Qt::ElideRight);
    key->setText(tr("Magenta has NaN or Inf, and grey is exactly zero. Double-click a step to compare it."));
    key->setContentsMargins(paneMargin, 0, paneMargin, 6);
    QVBoxLayout* layout = layOutPane(this, {m_readout, m_measure, m_compare}, m_plot);
    layout->insertWidget(0, m_finding);
    layout->addWidget(key);
    setFocusProxy(m_plot);

    const auto compare = [this](std::size_t position) {
        if (position > 0)
            emit comparisonWanted(position);
    };
    connect(m_plot, &TimelinePlot::cellChosen, this, &TimelineView::choose);
    connect(m_plot, &TimelinePlot::stepChosen, this, compare);
    connect(m_compare, &QPushButton::clicked, this, [this, compare] { compare(m_position); });
    connect(m_plot, &TimelinePlot::hovered, this, [this](std::optional<RunCell> cell) {
        if (m_series)
            showReadout(cell.value_or(RunCell{m_position, layerOf(m_tensor)}));
    });
    connect(m_measure, &QComboBox::currentIndexChanged, this, [this] {
        m_plot->setMeasure(measure());
        if (m_series)
            showSelection();
    });
}

void TimelineView::setSeries(SeriesPtr series)
{
    const SeriesPtr earlier = std::exchange(m_series, std::move(series));
    m_layers = layerCoursesOf(*m_series);
    m_plot->setRun(m_series, m_layers);
    const std::optional<Abnormality>& found = m_series->firstAbnormal;

    std::optional<std::size_t> tensor;
    if (m_hasUserChosen) {
        m_position = positionOf(earlier->steps[m_position].step);
        tensor = findTensor(earlier->tensors[m_tensor].name);
    } else {
        m_position = found ? found->position : m_series->steps.size() - 1;
        tensor = found ? findTensor(found->tensors.front()) : std::nullopt;
    }
    m_tensor = tensor ? *tensor : courseOfAll(*m_series).leaderAt(*m_series, m_position, measure());
    showSelection();
}

bool TimelineView::selectTensor(const std::string& name)
{
    const std::optional<std::size_t> tensor = m_series ? findTensor(name) : std::nullopt;
    if (!tensor)
        return false;
    m_tensor = *tensor;
    chooseAt(m_position);
    return true;
}

void TimelineView::selectStep(std::uint64_t step)
{
    chooseAt(positionOf(step));
}

std::size_t TimelineView::positionOf(std::uint64_t step) const
{
    const std::vector<RunStep>& steps = m_series->steps;
    return std::min<std::size_t>(std::ranges::lower_bound(steps, step, {}, &RunStep::step) - steps.begin(),
                                 steps.size() - 1);
}

void TimelineView::chooseAt(std::size_t position)
{
    m_position = position;
    m_hasUserChosen = true;
    showSelection();
}

/// Going along a row keeps the tensor.
void TimelineView::choose(RunCell cell)
{
    if (cell.layer != layerOf(m_tensor))
        m_tensor = m_layers[cell.layer].leaderAt(*m_series, cell.position, measure());
    chooseAt(cell.position);
}

void TimelineView::showSelection()
{
    const RunCell cell{m_position, layerOf(m_tensor)};
    const std::vector<RunStep>& steps = m_series->steps;
    m_plot->setCurrent(cell);
    showReadout(cell);
    m_compare->setEnabled(m_position > 0);
    m_compare->setText(m_position > 0
                           ? tr("Compare %1 with %2").arg(steps[m_position].step).arg(steps[m_position - 1].step)
                           : tr("Nothing earlier to compare"));
    emit selectionChanged();
}

void TimelineView::showReadout(RunCell cell)
{
    const TensorCourse& layer = m_layers[cell.layer].sum;
    const StepPoint& point = layer.points[cell.position];
    const RunStep& step = m_series->steps[cell.position];
    QStringList parts{tr("Step %1").arg(step.step)};
    if (step.loss)
        parts << tr("loss %1").arg(shown(displayNumber(*step.loss)));
    parts << shown(layer.name);
    if (const std::optional<double> value = measureOf(point, measure()))
        parts << runMeasureTitles()[m_measure->currentIndex()].toLower() + ' ' + shown(displayNumber(*value, 3));
    if (point.nan + point.inf != 0)
        parts << tr("%1 NaN or Inf").arg(shown(shortCount(point.nan + point.inf)));
    m_readout->setText(parts.join("  ·  "));
}

std::optional<std::size_t> TimelineView::findTensor(const std::string& name) const
{
    const auto found = std::ranges::find(m_series->tensors, name, &TensorCourse::name);
    return found != m_series->tensors.end() ? std::optional<std::size_t>(found - m_series->tensors.begin())
                                            : std::nullopt;
}

std::size_t TimelineView::layerOf(std::size_t tensor) const
{
    const auto holds = [&](const LayerCourse& layer) { return std::ranges::binary_search(layer.members, tensor); };
    return std::ranges::find_if(m_layers, holds) - m_layers.begin();
}

RunMeasure TimelineView::measure() const
{
    return static_cast<RunMeasure>(m_measure->currentIndex());
}

} // namespace tl
