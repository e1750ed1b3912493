#include "views/plots/histogram_plot.h"

#include "model/core/display.h"
#include "views/kit/plain_text.h"
#include "views/kit/theme.h"

#include <qcustomplot.h>

namespace tl {
namespace {

/// Room at each side, so that the outermost bins are not hidden by the frame.
constexpr double marginShare = 0.02;
/// Under a count of 1, which must still have a bar on a logarithmic axis.
constexpr double logFloor = 0.6;

/// Ticks at whole counts only, labelled as the rest of the window labels counts.
template <class Ticker>
class CountTicker final : public Ticker {
protected:
    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override
    {
        if (tick < 0 || tick > 0x1p63 || std::abs(tick - std::round(tick)) > 1e-6 * tick)
            return {};
        static const QRegularExpression idleZeros(R"(\.0+(?= )|(?<=\.\d)0(?= ))");
        return shown(shortCount(static_cast<std::uint64_t>(std::round(tick)))).remove(idleZeros);
    }
};

} // namespace

HistogramPlot::HistogramPlot(QWidget* parent) : Chart(tr("Histogram"), parent), m_highlight(addHighlight())
{
    allowZooming([this] { showEverything(); });
    chart().yAxis->setLabel(tr("Count"));

    for (const char* name : {"A", "B"}) {
        chart().addGraph()->setName(name);
        chart().graph()->setAdaptiveSampling(false);
        chart().graph()->setAntialiased(false);
        chart().graph()->setAntialiasedFill(false);
    }

    connect(chart().xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, [this] {
        keepViewSensible();
        emit visibleRangeChanged();
    });
    connectMouse();
    setLogCounts(true);
}

void HistogramPlot::connectMouse()
{
    connect(&chart(), &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        chart().setSelectionRectMode(event->modifiers().testFlag(Qt::ShiftModifier) ? QCP::srmZoom : QCP::srmNone);
    });
    connect(&chart(), &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
        const bool isInside = chart().axisRect()->rect().contains(event->pos());
        hover(isInside ? std::optional(chart().xAxis->pixelToCoord(event->position().x()) * m_unit) : std::nullopt);
    });
}

void HistogramPlot::reset(ValueRange extent, const QString& axisTitle)
{
    m_extent = extent.nonEmpty();
    m_unit = labelWithUnit(chart().xAxis, axisTitle, m_extent);
    if (!m_hasAxisTitles && m_unit == 1)
        chart().xAxis->setLabel({});
    const QSignalBlocker quiet(this);
    showEverything();
}

void HistogramPlot::setHistograms(std::vector<Histogram> histograms)
{
    m_histograms = std::move(histograms);
    hover(std::nullopt);
    redraw();
}

void HistogramPlot::setSideNames(const QString& a, const QString& b)
{
    chart().graph(0)->setName(a);
    chart().graph(1)->setName(b);
    // An entry is clipped to its text, which would lose the underscore of `Q4_K`.
    for (int side = 0; side < chart().legend->itemCount(); ++side)
        chart().legend->item(side)->setMargins({0, 0, 0, 2});
}

void HistogramPlot::setLogCounts(bool isLog)
{
    m_isLog = isLog;
    chart().yAxis->setScaleType(isLog ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (isLog)
        chart().yAxis->setTicker(QSharedPointer<CountTicker<QCPAxisTickerLog>>::create());
    else
        chart().yAxis->setTicker(QSharedPointer<CountTicker<QCPAxisTicker>>::create());
    redraw();
}

void HistogramPlot::hideAxisTitles()
{
    m_hasAxisTitles = false;
    chart().yAxis->setLabel({});
}

void HistogramPlot::zoomTo(ValueRange range)
{
    range = range.nonEmpty();
    const double margin = (range.high / m_unit - range.low / m_unit) * marginShare;
    chart().xAxis->setRange(range.low / m_unit - margin, range.high / m_unit + margin);
    replot();
}

ValueRange HistogramPlot::visibleRange() const
{
    const QCPRange view = chart().xAxis->range();
    return {std::clamp(view.lower * m_unit, m_extent.low, m_extent.high),
            std::clamp(view.upper * m_unit, m_extent.low, m_extent.high)};
}

bool HistogramPlot::event(QEvent* event)
{
    if (event->type() == QEvent::Resize)
        chart().xAxis->ticker()->setTickCount(std::clamp(width() / 90, 2, 5));
    if (event->type() == QEvent::Leave)
        hover(std::nullopt);
    return Chart::event(event);
}

void HistogramPlot::keepViewSensible()
{
    const double margin = (m_extent.high / m_unit - m_extent.low / m_unit) * marginShare;
    QCPRange view = chart().xAxis->range();
    // Any narrower, and neighbouring bins would have the same edges.
    const double magnitude = std::max(-view.lower, view.upper);
    if (const double narrowest = std::max(magnitude * 1e-13, 1e-200); view.size() < narrowest)
        view = QCPRange(view.center() - narrowest / 2, view.center() + narrowest / 2);
    const QSignalBlocker quiet(chart().xAxis);
    chart().xAxis->setRange(view.bounded(m_extent.low / m_unit - margin, m_extent.high / m_unit + margin));
    chart().xAxis->setNumberPrecision(std::max(4, digitsToResolve(magnitude, view.size() / 20)));
}

void HistogramPlot::hover(std::optional<double> position)
{
    int bin = -1;
    if (position && !m_histograms.empty()) {
        const std::vector<double>& edges = m_histograms.front().edges;
        if (const auto after = std::ranges::upper_bound(edges, *position);
            after != edges.begin() && after != edges.end()) {
            bin = static_cast<int>(after - edges.begin()) - 1;
            m_highlight->topLeft->setCoords(edges[bin] / m_unit, 0);
            m_highlight->bottomRight->setCoords(edges[bin + 1] / m_unit, 1);
        }
    }
    if (std::exchange(m_hoveredBin, bin) == bin)
        return;
    m_highlight->setVisible(bin >= 0);
    replot();
    emit binHovered(bin);
}

void HistogramPlot::restyle()
{
    for (int side = 0; side < chart().graphCount(); ++side) {
        const QColor color = side == 0 ? theme().accent : theme().secondAccent;
        chart().graph(side)->setPen(QPen(color, side == 0 ? 1 : 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        chart().graph(side)->setBrush(translucent(color, side == 0 ? 0.3F : 0.1F));
    }
    m_highlight->setBrush(translucent(theme().text, 0.16F));
}

void HistogramPlot::redraw()
{
    const double floor = m_isLog ? logFloor : 0;
    double tallest = 1;
    for (int side = 0; side < chart().graphCount(); ++side) {
        // An outline of steps, down to the floor at both ends.
        QVector<double> x;
        QVector<double> y;
        if (side < std::ssize(m_histograms)) {
            const auto& [edges, counts] = m_histograms[side];
            y.append(floor);
            for (std::size_t i = 0; i < edges.size(); ++i) {
                const double height = i < counts.size() ? std::max(static_cast<double>(counts[i]), floor) : floor;
                x.append({edges[i] / m_unit, edges[i] / m_unit});
                y.append({height, height});
                tallest = std::max(tallest, height);
            }
            y.removeLast();
        }
        chart().graph(side)->setData(x, y, true);
    }
    chart().legend->setVisible(m_histograms.size() > 1);
    chart().yAxis->setRange(floor, m_isLog ? std::pow(tallest, 1.04) * 1.2 : tallest * 1.06);
    replot();
}

} // namespace tl
