#include "views/compare/density_plot.h"

#include "views/picture/look.h"
#include "views/theme.h"
#include <qcustomplot.h>

namespace tl {

DensityPlot::DensityPlot(QWidget* parent)
    : Chart(tr("B against A"), parent),
      m_map(new QCPColorMap(chart().xAxis, chart().yAxis)),
      m_diagonal(new QCPItemStraightLine(&chart()))
{
    QCPColorGradient gradient;
    for (int stop = 0; stop <= 8; ++stop)
        gradient.setColorStopAt(stop / 8.0, colorOnMap(ColorMap::Viridis, 0.2 + stop / 10.0));
    gradient.setNanHandling(QCPColorGradient::nhTransparent);
    m_map->setGradient(gradient);
    m_map->setInterpolate(false);
    m_diagonal->setLayer("grid");
    m_diagonal->point2->setCoords(1, 1);
    for (const auto& [axis, label] : {std::pair(chart().xAxis, "A"), {chart().yAxis, "B"}}) {
        axis->setLabel(label);
        axis->ticker()->setTickCount(4);
    }
}

void DensityPlot::setDensity(const PairDensity& density)
{
    const int side = static_cast<int>(density.side);
    const double half = (density.range.high - density.range.low) / std::max(side, 1) / 2;
    const QCPRange centres(density.range.low + half, density.range.high - half);
    m_map->data()->setSize(side, side);
    m_map->data()->setRange(centres, centres);
    double highest = 1;
    for (int cell = 0; cell < side * side; ++cell) {
        const double height = density.counts[cell] == 0 ? NAN : std::log(density.counts[cell]);
        highest = std::max(highest, height);
        m_map->data()->setCell(cell % side, cell / side, height);
    }
    m_map->setDataRange({0, highest});
    chart().xAxis->setRange(density.range.low, density.range.high);
    chart().yAxis->setRange(density.range.low, density.range.high);
    replot();
}

void DensityPlot::restyle()
{
    m_diagonal->setPen(QPen(theme().muted, 1, Qt::DashLine));
}

} // namespace tl
