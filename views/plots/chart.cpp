#include "views/plots/chart.h"

#include "model/core/display.h"
#include "views/kit/commands.h"
#include "views/kit/plain_text.h"
#include "views/kit/plot_file.h"
#include "views/kit/theme.h"
#include <qcustomplot.h>

namespace tl {
namespace {

/// Labels its ticks as the rest of the window writes numbers.
template <class Ticker>
class NumberTicker final : public Ticker {
protected:
    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int precision) override
    {
        return shown(displayNumber(tick, precision));
    }
};

} // namespace

Chart::Chart(const QString& name, QWidget* parent) : QWidget(parent), m_chart(new QCustomPlot(this))
{
    markAsPlot(this, name);
    setMinimumHeight(110);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_chart);
    m_chart->setFocusPolicy(Qt::NoFocus);
    m_chart->setAttribute(Qt::WA_NoMousePropagation, false); // The window has the context menu.
    m_chart->setLocale(QLocale::c());
    m_chart->setPlottingHint(QCP::phImmediateRefresh, false); // That would draw the whole window there and then.
    m_chart->axisRect()->setMinimumMargins({0, 8, 8, 0});
    for (QCPAxis* axis : {m_chart->xAxis, m_chart->yAxis}) {
        axis->setNumberFormat("g");
        axis->setTicker(QSharedPointer<NumberTicker<QCPAxisTicker>>::create());
    }
    m_chart->legend->setIconSize(16, 12);
    connect(m_chart, &QCustomPlot::mousePress, this, [this] { setFocus(); });
}

void Chart::replot()
{
    m_chart->replot(QCustomPlot::rpQueuedReplot);
}

QCPItemRect* Chart::addHighlight() const
{
    auto* band = new QCPItemRect(m_chart);
    band->setPen(Qt::NoPen);
    band->setVisible(false);
    band->topLeft->setTypeY(QCPItemPosition::ptAxisRectRatio);
    band->bottomRight->setTypeY(QCPItemPosition::ptAxisRectRatio);
    return band;
}

QCPAxisRect* Chart::addPlotBelow()
{
    if (m_sharedMargins == nullptr) {
        m_sharedMargins = new QCPMarginGroup(m_chart);
        m_chart->axisRect()->setMarginGroup(QCP::msLeft | QCP::msRight, m_sharedMargins);
        m_chart->plotLayout()->setRowSpacing(0);
    }
    m_chart->axisRects().back()->axis(QCPAxis::atBottom)->setTickLabels(false);
    auto* plot = new QCPAxisRect(m_chart);
    m_chart->plotLayout()->addElement(m_chart->plotLayout()->rowCount(), 0, plot);
    plot->setMarginGroup(QCP::msLeft | QCP::msRight, m_sharedMargins);
    plot->setMinimumMargins({0, 4, 8, 0});
    for (QCPAxis* axis : plot->axes()) {
        axis->setLayer("axes");
        axis->grid()->setLayer("grid");
        useLinearScale(axis);
    }
    QCPAxis* across = plot->axis(QCPAxis::atBottom);

    connect(m_chart->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), across,
            qOverload<const QCPRange&>(&QCPAxis::setRange));
    return plot;
}

void Chart::allowZooming(const std::function<void()>& fit)
{
    m_chart->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    m_chart->axisRect()->setRangeDrag(Qt::Horizontal);
    m_chart->axisRect()->setRangeZoom(Qt::Horizontal);
    m_chart->axisRect()->setRangeZoomFactor(0.7);
    connect(m_chart, &QCustomPlot::mouseDoubleClick, this, fit);
    const auto changeView = [this](double scale, double shift) {
        return [this, scale, shift] {
            m_chart->xAxis->scaleRange(scale);
            m_chart->xAxis->moveRange(m_chart->xAxis->range().size() * shift);
            replot();
        };
    };
    addCommand(this, tr("Show all"), {Qt::Key_F}, fit);
    addCommand(this, tr("Zoom in"), {Qt::Key_Plus, Qt::Key_Equal}, changeView(0.5, 0));
    addCommand(this, tr("Zoom out"), {Qt::Key_Minus}, changeView(2, 0));
    addCommand(this, tr("Pan left"), {Qt::Key_Left}, changeView(1, -0.2), Qt::WidgetShortcut);
    addCommand(this, tr("Pan right"), {Qt::Key_Right}, changeView(1, 0.2), Qt::WidgetShortcut);
}

double Chart::labelWithUnit(QCPAxis* axis, const QString& title, ValueRange extent)
{
    const double exponent = std::max(std::floor(std::log10(extent.nonEmpty().magnitude())), -307.0);
    const double unit = std::abs(exponent) > 100 ? std::pow(10.0, exponent) : 1;
    axis->setLabel(unit == 1 ? title : title + " / " + shown(displayNumber(unit)));
    return unit;
}

void Chart::useWholeTicks(QCPAxis* axis)
{
    const auto ticker = QSharedPointer<QCPAxisTickerFixed>::create();
    ticker->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    axis->setTicker(ticker);
    axis->setNumberFormat("f");
    axis->setNumberPrecision(0);
}

void Chart::useLogScale(QCPAxis* axis)
{
    axis->setScaleType(QCPAxis::stLogarithmic);
    axis->setTicker(QSharedPointer<NumberTicker<QCPAxisTickerLog>>::create());
}

void Chart::useLinearScale(QCPAxis* axis)
{
    axis->setScaleType(QCPAxis::stLinear);
    axis->setTicker(QSharedPointer<NumberTicker<QCPAxisTicker>>::create());
}

bool Chart::event(QEvent* event)
{
    if (event->type() == QEvent::StyleChange || event->type() == QEvent::Polish)
        applyTheme();
    else if (event->type() == QEvent::Show || event->type() == QEvent::ScreenChangeInternal)
        m_chart->setBufferDevicePixelRatio(devicePixelRatioF());
    return QWidget::event(event);
}

void Chart::styleAxis(QCPAxis* axis) const
{
    axis->setBasePen(QPen(theme().border));
    axis->setTickPen(QPen(theme().border));
    axis->setTickLength(0, 4);
    axis->setSubTicks(false);
    axis->setTickLabelColor(theme().muted);
    axis->setTickLabelFont(font());
    axis->setLabelColor(theme().muted);
    axis->setLabelFont(font());
    axis->grid()->setPen(QPen(theme().tint(theme().border, 0.5F)));
    axis->grid()->setZeroLinePen(QPen(theme().border));
}

void Chart::applyTheme()
{
    m_chart->setBackground(theme().surface);
    for (const QCPAxisRect* plot : m_chart->axisRects()) {
        for (QCPAxis* axis : plot->axes())
            styleAxis(axis);
    }
    m_chart->selectionRect()->setPen(QPen(theme().accent));
    m_chart->selectionRect()->setBrush(translucent(theme().accent, 0.12F));
    m_chart->legend->setBrush(translucent(theme().surface, 0.85F));
    m_chart->legend->setBorderPen(QPen(theme().border));
    m_chart->legend->setTextColor(theme().text);
    m_chart->legend->setFont(font());
    restyle();
    replot();
}

} // namespace tl
