#include "views/plots/line_plot.h"

#include "views/kit/look.h"
#include "views/kit/theme.h"
#include <qcustomplot.h>

namespace tl {
namespace {

constexpr int mostLines = 3;
/// The graph after the lines.
constexpr int nonFiniteMarks = mostLines;

} // namespace

LinePlot::LinePlot(QWidget* parent)
    : Chart(tr("Line plot"), parent), m_pick(new QCPItemStraightLine(&chart())), m_region(addHighlight())
{
    for (int i = 0; i <= mostLines; ++i)
        chart().addGraph()->setAdaptiveSampling(false);
    chart().graph(nonFiniteMarks)->setName(tr("NaN or Inf"));
    chart().graph(nonFiniteMarks)->setLineStyle(QCPGraph::lsNone);

    m_pick->setVisible(false);
    useWholeTicks(chart().xAxis);
    allowZooming([this] { showEverything(); });
    connect(chart().xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, [this](QCPRange view) {
        const QCPRange all(indexOf(-0.5), indexOf(static_cast<double>(m_axis.count) - 0.5));
        if (view.size() < 4)
            view = QCPRange(view.center() - 2, view.center() + 2);
        {
            const QSignalBlocker quiet(chart().xAxis);
            chart().xAxis->setRange(view.bounded(all.lower, all.upper));
        }
        emit viewChanged();
    });
    connectMouse();
}

void LinePlot::connectMouse()
{
    connect(&chart(), &QCustomPlot::mouseMove, this,
            [this](const QMouseEvent* event) { emit hovered(positionAt(event->position())); });
    connect(&chart(), &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        // While all is in view, there is nowhere to pan to.
        const bool selects = showsAll() || event->modifiers().testFlag(Qt::ShiftModifier);
        const bool isLeft = event->button() == Qt::LeftButton;
        chart().setSelectionRectMode(selects && isLeft ? QCP::srmCustom : QCP::srmNone);
        if (const auto position = positionAt(event->position()); position && isLeft)
            emit picked(*position);
    });
    connect(chart().selectionRect(), &QCPSelectionRect::accepted, this, [this] {
        const auto cornerAt = [this](double index) {
            const double last = std::max(static_cast<double>(m_axis.count) - 1, 0.0);
            return ViewPosition{0, 0, 0, static_cast<std::uint64_t>(std::clamp(positionOf(index) + 0.5, 0.0, last))};
        };
        const QCPRange dragged = chart().selectionRect()->range(chart().xAxis);
        emit regionDragged({cornerAt(dragged.lower), cornerAt(dragged.upper)});
    });
}

void LinePlot::setAxis(const AxisSlice& axis, const QString& title)
{
    chart().xAxis->setLabel(title);
    const QSignalBlocker quiet(this);
    if (std::exchange(m_axis, axis) != axis)
        showEverything();
}

void LinePlot::showEverything()
{
    chart().xAxis->setRange(indexOf(-0.5), indexOf(static_cast<double>(m_axis.count) - 0.5));
    replot();
}

void LinePlot::setLines(const std::vector<PicturePtr>& pictures, const QStringList& titles)
{
    const ValueRange extent = spreadOf(pictures, Pooling::Extreme).extent.nonEmpty();
    const double unit = labelWithUnit(chart().yAxis, tr("Value"), extent);
    QVector<double> flagged;
    chart().legend->clearItems();
    for (int line = 0; line < mostLines; ++line) {
        QCPGraph* graph = chart().graph(line);
        graph->data()->clear();
        if (line >= std::ssize(pictures) || pictures[line]->empty())
            continue;
        const PooledMatrix& pooled = pictures[line]->front().channels.front();
        for (std::size_t i = 0; i < pooled.cells.size(); ++i) {
            const Pool& cell = pooled.cells[i];
            const double index = indexOf(static_cast<double>(pooled.columns.first + i * pooled.columns.block));
            graph->addData(index, cell.finite == 0 ? NAN : cell.min / unit);
            if (cell.max > cell.min)
                graph->addData(index + 0.25, cell.max / unit);
            if (cell.hasNonFinite())
                flagged.append(index);
        }
        graph->setScatterStyle(pooled.columns.count <= 128 ? QCPScatterStyle(QCPScatterStyle::ssDisc, 4)
                                                           : QCPScatterStyle());
        graph->setName(titles.value(line));
        if (titles.size() > 1)
            graph->addToLegend();
    }
    const ValueRange range{extent.low / unit, extent.high / unit};
    const double margin = (range.high - range.low) * 0.06;
    chart().yAxis->setRange(range.low - margin, range.high + margin);
    chart().graph(nonFiniteMarks)->setData(flagged, QVector<double>(flagged.size(), range.high + margin / 2));
    if (!flagged.isEmpty())
        chart().graph(nonFiniteMarks)->addToLegend();
    chart().legend->setVisible(chart().legend->itemCount() > 0);
    replot();
}

void LinePlot::setPick(std::optional<ViewPosition> position, bool bringsIntoView)
{
    const double index = indexOf(static_cast<double>(position.value_or(ViewPosition{})[3]));
    m_pick->setVisible(position.has_value());
    m_pick->point1->setCoords(index, 0);
    m_pick->point2->setCoords(index, 1);
    if (bringsIntoView)
        chart().xAxis->setRange(
            index, std::min(chart().xAxis->range().size(), 100.0 * std::abs(static_cast<double>(m_axis.step))),
            Qt::AlignCenter);
    replot();
}

void LinePlot::setRegion(std::optional<ViewCorners> region)
{
    m_region->setVisible(region.has_value());
    if (region) {
        const auto [first, last] = std::minmax((*region)[0][3], (*region)[1][3]);
        m_region->topLeft->setCoords(indexOf(static_cast<double>(first) - 0.5), 0);
        m_region->bottomRight->setCoords(indexOf(static_cast<double>(last) + 0.5), 1);
    }
    replot();
}

bool LinePlot::showsAll() const
{
    return chart().xAxis->range().size() >= 0.999 * std::abs(indexOf(static_cast<double>(m_axis.count)) - indexOf(0));
}

PictureRequest LinePlot::request() const
{
    const QCPRange view(positionOf(chart().xAxis->range().lower), positionOf(chart().xAxis->range().upper));
    return {{.columns = m_axis.count}, {view.lower - 1, 0, view.size() + 3, 1}, std::max(width(), 100) * 1.0, 1};
}

void LinePlot::restyle()
{
    const std::array<QColor, mostLines> colors{theme().accent, theme().secondAccent, theme().muted};
    for (int line = 0; line < mostLines; ++line)
        chart().graph(line)->setPen(QPen(colors[line]));
    chart()
        .graph(nonFiniteMarks)
        ->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssTriangleInverted, QColor(nanColor), QColor(nanColor), 9));
    m_region->setBrush(translucent(theme().text, 0.12F));
    m_pick->setPen(QPen(theme().text, 1, Qt::DashLine));
}

double LinePlot::indexOf(double position) const
{
    return static_cast<double>(m_axis.start) + position * static_cast<double>(m_axis.step);
}

double LinePlot::positionOf(double index) const
{
    return (index - static_cast<double>(m_axis.start)) / static_cast<double>(m_axis.step);
}

std::optional<ViewPosition> LinePlot::positionAt(QPointF pixel) const
{
    if (!chart().axisRect()->rect().contains(pixel.toPoint()))
        return std::nullopt;
    return Mosaic{.columns = m_axis.count}.positionAt(positionOf(chart().xAxis->pixelToCoord(pixel.x())) + 0.5, 0);
}

} // namespace tl
