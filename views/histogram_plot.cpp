#include "views/histogram_plot.h"

#include "model/core/display.h"
#include "views/plain_text.h"
#include "views/theme.h"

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

void styleAxis(QCPAxis* axis, const QFont& font)
{
    axis->setBasePen(QPen(theme().border));
    axis->setTickPen(QPen(theme().border));
    axis->setTickLength(0, 4);
    axis->setSubTicks(false);
    axis->setTickLabelColor(theme().muted);
    axis->setTickLabelFont(font);
    axis->setLabelColor(theme().muted);
    axis->setLabelFont(font);
    axis->grid()->setPen(QPen(theme().tint(theme().border, 0.5F)));
    axis->grid()->setZeroLinePen(QPen(theme().border));
}

} // namespace

HistogramPlot::HistogramPlot(QWidget* parent)
    : QWidget(parent), m_plot(new QCustomPlot(this)), m_highlight(new QCPItemRect(m_plot))
{
    setAccessibleName(tr("Histogram"));
    setFocusPolicy(Qt::StrongFocus);
    setMinimumHeight(160);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);

    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->setLocale(QLocale::c());
    m_plot->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    m_plot->axisRect()->setRangeDrag(Qt::Horizontal);
    m_plot->axisRect()->setRangeZoom(Qt::Horizontal);
    m_plot->axisRect()->setRangeZoomFactor(0.7);
    m_plot->axisRect()->setMinimumMargins({0, 8, 8, 0});
    m_plot->yAxis->setLabel(tr("Count"));
    m_plot->xAxis->setNumberFormat("g");
    m_plot->legend->setIconSize(16, 12);
    for (const char* name : {"A", "B"}) {
        m_plot->addGraph()->setName(name);
        m_plot->graph()->setAdaptiveSampling(false);
        m_plot->graph()->setAntialiased(false);
        m_plot->graph()->setAntialiasedFill(false);
    }
    m_highlight->setPen(Qt::NoPen);
    m_highlight->setVisible(false);
    m_highlight->topLeft->setTypeY(QCPItemPosition::ptAxisRectRatio);
    m_highlight->bottomRight->setTypeY(QCPItemPosition::ptAxisRectRatio);

    connect(m_plot->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, [this] {
        keepViewSensible();
        emit visibleRangeChanged();
    });
    connectMouse();
    applyColors();
    setLogCounts(true);
}

void HistogramPlot::connectMouse()
{
    connect(m_plot, &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        setFocus();
        m_plot->setSelectionRectMode(event->modifiers().testFlag(Qt::ShiftModifier) ? QCP::srmZoom : QCP::srmNone);
    });
    connect(m_plot, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
        const bool isInside = m_plot->axisRect()->rect().contains(event->pos());
        hover(isInside ? std::optional(m_plot->xAxis->pixelToCoord(event->position().x()) * m_unit) : std::nullopt);
    });
    connect(m_plot, &QCustomPlot::mouseDoubleClick, this, &HistogramPlot::showEverything);
}

void HistogramPlot::reset(ValueRange extent, const QString& axisTitle)
{
    m_extent = extent.nonEmpty();
    const double exponent = std::max(std::floor(std::log10(m_extent.magnitude())), -307.0);
    m_unit = std::abs(exponent) > 100 ? std::pow(10.0, exponent) : 1;
    m_plot->xAxis->setLabel(m_unit == 1 ? axisTitle : axisTitle + " / " + shown(displayNumber(m_unit)));
    const QSignalBlocker quiet(this);
    showEverything();
}

void HistogramPlot::setHistograms(std::vector<Histogram> histograms)
{
    m_histograms = std::move(histograms);
    hover(std::nullopt);
    redraw();
}

void HistogramPlot::setLogCounts(bool isLog)
{
    m_isLog = isLog;
    m_plot->yAxis->setScaleType(isLog ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (isLog)
        m_plot->yAxis->setTicker(QSharedPointer<CountTicker<QCPAxisTickerLog>>::create());
    else
        m_plot->yAxis->setTicker(QSharedPointer<CountTicker<QCPAxisTicker>>::create());
    redraw();
}

void HistogramPlot::zoomTo(ValueRange range)
{
    range = range.nonEmpty();
    const double margin = (range.high / m_unit - range.low / m_unit) * marginShare;
    m_plot->xAxis->setRange(range.low / m_unit - margin, range.high / m_unit + margin);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

ValueRange HistogramPlot::visibleRange() const
{
    const QCPRange view = m_plot->xAxis->range();
    return {std::clamp(view.lower * m_unit, m_extent.low, m_extent.high),
            std::clamp(view.upper * m_unit, m_extent.low, m_extent.high)};
}

bool HistogramPlot::event(QEvent* event)
{
    if (event->type() == QEvent::StyleChange)
        applyColors();
    else if (event->type() == QEvent::Leave)
        hover(std::nullopt);
    else if (event->type() == QEvent::Show)
        m_plot->setBufferDevicePixelRatio(devicePixelRatioF());
    return QWidget::event(event);
}

void HistogramPlot::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus)
        m_plot->xAxis->scaleRange(key == Qt::Key_Minus ? 2 : 0.5);
    else if (key == Qt::Key_Left || key == Qt::Key_Right)
        m_plot->xAxis->moveRange(m_plot->xAxis->range().size() * (key == Qt::Key_Left ? -0.2 : 0.2));
    else if (key == Qt::Key_F)
        showEverything();
    else
        return QWidget::keyPressEvent(event);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void HistogramPlot::keepViewSensible()
{
    const double margin = (m_extent.high / m_unit - m_extent.low / m_unit) * marginShare;
    QCPRange view = m_plot->xAxis->range();
    // Any narrower, and neighbouring bins would have the same edges.
    const double magnitude = std::max(-view.lower, view.upper);
    if (const double narrowest = std::max(magnitude * 1e-13, 1e-200); view.size() < narrowest)
        view = QCPRange(view.center() - narrowest / 2, view.center() + narrowest / 2);
    const QSignalBlocker quiet(m_plot->xAxis);
    m_plot->xAxis->setRange(view.bounded(m_extent.low / m_unit - margin, m_extent.high / m_unit + margin));
    m_plot->xAxis->setNumberPrecision(std::max(4, digitsToResolve(magnitude, view.size() / 20)));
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
    m_plot->replot(QCustomPlot::rpQueuedReplot);
    emit binHovered(bin);
}

void HistogramPlot::applyColors()
{
    m_plot->setBackground(theme().surface);
    styleAxis(m_plot->xAxis, font());
    styleAxis(m_plot->yAxis, font());
    for (int side = 0; side < m_plot->graphCount(); ++side) {
        const QColor color = side == 0 ? theme().accent : theme().secondAccent;
        m_plot->graph(side)->setPen(QPen(color, side == 0 ? 1 : 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        m_plot->graph(side)->setBrush(translucent(color, side == 0 ? 0.3F : 0.1F));
    }
    m_highlight->setBrush(translucent(theme().text, 0.16F));
    m_plot->selectionRect()->setPen(QPen(theme().accent));
    m_plot->selectionRect()->setBrush(translucent(theme().accent, 0.12F));
    m_plot->legend->setBrush(translucent(theme().surface, 0.85F));
    m_plot->legend->setBorderPen(QPen(theme().border));
    m_plot->legend->setTextColor(theme().text);
    m_plot->legend->setFont(font());
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void HistogramPlot::redraw()
{
    const double floor = m_isLog ? logFloor : 0;
    double tallest = 1;
    for (int side = 0; side < m_plot->graphCount(); ++side) {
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
        m_plot->graph(side)->setData(x, y, true);
    }
    m_plot->legend->setVisible(m_histograms.size() > 1);
    m_plot->yAxis->setRange(floor, m_isLog ? std::pow(tallest, 1.04) * 1.2 : tallest * 1.06);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace tl
