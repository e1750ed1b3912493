#include "views/run/timeline_plot.h"

#include "views/kit/commands.h"
#include "views/kit/controls.h"
#include "views/kit/look.h"
#include "views/kit/theme.h"
#include "views/plots/grid_map.h"

#include <qcustomplot.h>

namespace tl {

/// Checkpoints need not be evenly spaced, which rules out QCustomPlot's own colour map.
class TimelinePlot::Cells final : public QCPLayerable {
public:
    explicit Cells(TimelinePlot& owner) : QCPLayerable(&owner.chart()), m_owner(owner) {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }
    void draw(QCPPainter* painter) override { m_owner.paintCells(*painter); }
    QRect clipRect() const override { return m_owner.m_map->rect(); }

private:
    TimelinePlot& m_owner;
};

TimelinePlot::TimelinePlot(QWidget* parent)
    : StepChart(tr("Timeline"), 2, parent),
      m_map(chart().axisRect(1)),
      m_scale(new QCPColorScale(&chart())),
      m_noLoss(new QCPItemText(&chart()))
{
    new Cells(*this); // The chart owns it.
    chart().addGraph();
    chart().addGraph()->setLineStyle(QCPGraph::lsNone);
    chart().yAxis->setLabel(tr("Loss"));

    m_noLoss->setText(tr("The checkpoints do not record a loss"));
    m_noLoss->position->setType(QCPItemPosition::ptAxisRectRatio);
    m_noLoss->position->setCoords(0.5, 0.5);
    m_map->axis(QCPAxis::atLeft)->setRangeReversed(true);
    for (QCPAxis* axis : m_map->axes())
        axis->grid()->setVisible(false);

    QCPColorGradient gradient;
    constexpr int stops = 16;
    for (int stop = 0; stop <= stops; ++stop)
        gradient.setColorStopAt(1.0 * stop / stops, colorOnMap(ColorMap::Viridis, 1.0 * stop / stops));
    chart().plotLayout()->addElement(1, 1, m_scale);
    m_scale->setGradient(gradient);
    m_scale->setBarWidth(10);
    m_scale->axis()->setPadding(paneMargin);
    m_scale->setRangeDrag(false);
    m_scale->setRangeZoom(false);
    auto* heights = new QCPMarginGroup(&chart());
    m_map->setMarginGroup(QCP::msTop | QCP::msBottom, heights);
    m_scale->setMarginGroup(QCP::msTop | QCP::msBottom, heights);
    connectMouse();
    addKeys();
}

void TimelinePlot::connectMouse()
{
    connect(&chart(), &QCustomPlot::mouseMove, this,
            [this](const QMouseEvent* event) { emit hovered(cellAt(event->position())); });
    connect(&chart(), &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        if (const auto cell = cellAt(event->position()); cell && event->button() == Qt::LeftButton)
            emit cellChosen(*cell);
    });
    connect(&chart(), &QCustomPlot::mouseDoubleClick, this, [this](const QMouseEvent* event) {
        if (const auto cell = cellAt(event->position()))
            emit stepChosen(cell->position);
    });
}

void TimelinePlot::addKeys()
{
    const auto move = [this](int steps, int layers) {
        return [this, steps, layers] {
            const RunCell next{m_current.position + steps, m_current.layer + layers};
            if (series() && next.position < series()->steps.size() && next.layer < m_layers.size())
                emit cellChosen(next);
        };
    };
    addCommand(this, tr("Previous step"), {Qt::Key_Left}, move(-1, 0), Qt::WidgetShortcut);
    addCommand(this, tr("Next step"), {Qt::Key_Right}, move(1, 0), Qt::WidgetShortcut);
    addCommand(this, tr("Layer above"), {Qt::Key_Up}, move(0, -1), Qt::WidgetShortcut);
    addCommand(this, tr("Layer below"), {Qt::Key_Down}, move(0, 1), Qt::WidgetShortcut);
    addCommand(
        this, tr("Compare with the step before"), {Qt::Key_Return}, [this] { emit stepChosen(m_current.position); },
        Qt::WidgetWithChildrenShortcut);
}

void TimelinePlot::setRun(SeriesPtr run, std::vector<LayerCourse> layers)
{
    setSeries(std::move(run));
    m_layers = std::move(layers);
    m_current = {};
    m_map->axis(QCPAxis::atLeft)->setRange(0, static_cast<double>(m_layers.size()));
    showLoss();
    labelLayers();
    setMeasure(m_measure);
}

void TimelinePlot::setMeasure(RunMeasure measure)
{
    m_measure = measure;
    findScale();
    replot();
}

void TimelinePlot::setCurrent(RunCell cell)
{
    m_current = cell;
    markStep(cell.position);
}

void TimelinePlot::showLoss()
{
    ValueRange extent = ValueRange::none();
    chart().graph(0)->data()->clear();
    chart().graph(1)->data()->clear();
    for (const auto& [step, loss] : series()->losses) {
        chart().graph(0)->addData(static_cast<double>(step), loss);
        if (static_cast<double>(step) >= stretchBefore(0).low)
            extent = extent.unitedWith({loss, loss});
    }
    for (const RunStep& step : series()->steps) {
        if (step.loss)
            chart().graph(1)->addData(static_cast<double>(step.step), *step.loss);
    }
    fitValues(chart().yAxis, extent);
    chart().yAxis->grid()->setVisible(!extent.isNone());
    m_noLoss->setVisible(extent.isNone());
    chart().plotLayout()->setRowStretchFactors({1, extent.isNone() ? 20 : 2.6});
}

/// Logarithmic if the values lie far apart, as updates do over a run.
void TimelinePlot::findScale()
{
    ValueRange extent = ValueRange::none();
    for (const LayerCourse& layer : m_layers) {
        for (const StepPoint& point : layer.sum.points) {
            if (const double value = measureOf(point, m_measure).value_or(0); value > 0 && std::isfinite(value))
                extent = extent.unitedWith({value, value});
        }
    }
    constexpr double widestLinear = 100;
    constexpr double widestLog = 1e6;
    const bool isLog = !extent.isNone() && extent.high > widestLinear * extent.low;
    m_scale->setDataScaleType(isLog ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    isLog ? useLogScale(m_scale->axis()) : useLinearScale(m_scale->axis());
    m_scale->setDataRange(
        {isLog ? std::max(extent.low, extent.high / widestLog) : 0, extent.isNone() ? 1 : extent.high});
}

/// As many as there is room for.
void TimelinePlot::labelLayers()
{
    const int line = fontMetrics().height();
    const auto room = static_cast<std::size_t>(std::max(1, (height() * 2 / 3 - 2 * line) / line));
    const std::size_t every = (m_layers.size() + room - 1) / room;
    std::vector<std::string> names;
    names.reserve(m_layers.size());
    for (const LayerCourse& layer : m_layers)
        names.push_back(layer.sum.name);
    const QStringList labels = shortLayerNames(names);
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (std::size_t layer = 0; layer < m_layers.size(); layer += every)
        ticker->addTick(static_cast<double>(layer) + 0.5,
                        fontMetrics().elidedText(labels[static_cast<int>(layer)], Qt::ElideLeft, width() / 5));
    m_map->axis(QCPAxis::atLeft)->setTicker(ticker);
}

void TimelinePlot::resizeEvent(QResizeEvent* event)
{
    StepChart::resizeEvent(event);
    labelLayers();
    replot();
}

QRectF TimelinePlot::rectOf(RunCell cell) const
{
    const ValueRange steps = stretchBefore(cell.position);
    const QCPAxis* across = m_map->axis(QCPAxis::atBottom);
    const QCPAxis* down = m_map->axis(QCPAxis::atLeft);
    const auto layer = static_cast<double>(cell.layer);
    return {QPointF(across->coordToPixel(steps.low), down->coordToPixel(layer)),
            QPointF(across->coordToPixel(steps.high), down->coordToPixel(layer + 1))};
}

/// Over the loss, the layer stays the current one.
std::optional<RunCell> TimelinePlot::cellAt(QPointF pixel) const
{
    if (m_layers.empty() || !m_map->rect().united(chart().axisRect()->rect()).contains(pixel.toPoint()))
        return std::nullopt;
    const double layer = m_map->axis(QCPAxis::atLeft)->pixelToCoord(pixel.y());
    return RunCell{positionAt(chart().xAxis->pixelToCoord(pixel.x())),
                   layer < 0 ? m_current.layer : std::min(static_cast<std::size_t>(layer), m_layers.size() - 1)};
}

QColor TimelinePlot::colorOf(const StepPoint& point) const
{
    const std::optional<double> value = measureOf(point, m_measure);
    if (point.nan + point.inf != 0)
        return nanColor;
    if (!value || *value == 0)
        return value ? theme().tint(theme().muted, 0.55F) : theme().surface;
    const QCPRange range = m_scale->dataRange();
    const bool isLog = m_scale->dataScaleType() == QCPAxis::stLogarithmic;
    return colorOnMap(ColorMap::Viridis, isLog ? std::log(*value / range.lower) / std::log(range.upper / range.lower)
                                               : *value / range.upper);
}

void TimelinePlot::paintCells(QPainter& painter) const
{
    const auto paintAll = [&](bool takesFaults) {
        for (std::size_t layer = 0; layer < m_layers.size(); ++layer) {
            for (std::size_t position = 0; position < series()->steps.size(); ++position) {
                const StepPoint& point = m_layers[layer].sum.points[position];
                if (takesFaults != (point.nan + point.inf != 0))
                    continue;
                const QRectF box = rectOf({position, layer});
                const QPoint gap(box.width() >= 6 ? 2 : 1, box.height() >= 6 ? 2 : 1);
                const QPoint corner = box.topLeft().toPoint();
                painter.fillRect(QRect(corner, box.bottomRight().toPoint() - gap).united({corner, QSize(1, 1)}),
                                 colorOf(point));
            }
        }
    };
    // Where cells are smaller than a pixel, those with NaN must be the ones that show.
    paintAll(false);
    paintAll(true);
    if (m_layers.empty())
        return;
    // Two colours, so that it shows on any cell.
    painter.setBrush(Qt::NoBrush);
    for (const QPen& pen : {QPen(theme().surface, 5), QPen(theme().text, 2)}) {
        painter.setPen(pen);
        painter.drawRect(rectOf(m_current).adjusted(0, 0, -1, -1));
    }
}

void TimelinePlot::restyle()
{
    StepChart::restyle();
    for (QCPAxis* side : m_scale->axis()->axisRect()->axes())
        styleAxis(side);
    chart().graph(0)->setPen(QPen(theme().accent, 1.5));
    chart().graph(1)->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, theme().accent, 6));
    m_noLoss->setColor(theme().muted);
    m_noLoss->setFont(font());
}

} // namespace tl
