#include "views/plots/ridge_plot.h"

#include "views/kit/theme.h"
#include <qcustomplot.h>

namespace tl {

RidgePlot::RidgePlot(QWidget* parent) : Chart(tr("Distributions across layers"), parent)
{
    chart().yAxis->grid()->setVisible(false);
    connect(&chart(), &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        const int ridge = -qFloor(chart().yAxis->pixelToCoord(event->position().y()));
        if (event->button() == Qt::LeftButton && ridge >= 0 && ridge < ridgeCount())
            emit ridgeChosen(ridge);
    });
}

void RidgePlot::setRidges(const QStringList& labels, const std::vector<Histogram>& histograms)
{
    constexpr double ridgeHeight = 3;
    constexpr int mostLabels = 7;
    chart().clearPlottables();
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    const int count = static_cast<int>(histograms.size());
    for (int ridge = 0; ridge < count; ++ridge) {
        const auto& [edges, counts] = histograms[ridge];
        const double unit = labelWithUnit(chart().xAxis, tr("Value"), {edges.front(), edges.back()});
        const double tallest = std::sqrt(std::max<std::uint64_t>(std::ranges::max(counts), 1));
        auto* outline = new QCPCurve(chart().xAxis, chart().yAxis);
        outline->addData(edges.front() / unit, -ridge);
        for (std::size_t i = 0; i < counts.size(); ++i)
            outline->addData(std::midpoint(edges[i], edges[i + 1]) / unit,
                             std::sqrt(counts[i]) / tallest * ridgeHeight - ridge);
        outline->addData(edges.back() / unit, -ridge);
        if (ridge % ((count + mostLabels - 1) / mostLabels) == 0)
            ticker->addTick(-ridge, labels[ridge]);
        chart().xAxis->setRange(edges.front() / unit, edges.back() / unit);
    }
    chart().yAxis->setTicker(ticker);
    chart().yAxis->setRange(0.8 - count, ridgeHeight + 0.1);
    restyle();
    replot();
}

void RidgePlot::setRowTitle(const QString& title)
{
    chart().yAxis->setLabel(title);
}

int RidgePlot::ridgeCount() const
{
    return chart().plottableCount();
}

void RidgePlot::restyle()
{
    for (int ridge = 0; ridge < ridgeCount(); ++ridge) {
        chart().plottable(ridge)->setPen(QPen(theme().accent));
        chart().plottable(ridge)->setBrush(translucent(theme().tint(theme().accent, 0.22F), 0.85F));
    }
}

} // namespace tl
