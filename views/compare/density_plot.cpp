#include "views/compare/density_plot.h"

#include "views/kit/look.h"
#include "views/kit/theme.h"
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
    for (QCPAxis* axis : {chart().xAxis, chart().yAxis})
        axis->ticker()->setTickCount(4);
}

void DensityPlot::setDensity(const PairDensity& density)
{
    const int side = static_cast<int>(density.side);
    labelWithUnit(chart().yAxis, "B", density.range);
    const double unit = labelWithUnit(chart().xAxis, "A", density.range);
    const QCPRange range(density.range.low / unit, density.range.high / unit);
    const QCPRange centres(range.lower + range.size() / side / 2, range.upper - range.size() / side / 2);
    m_map->data()->setSize(side, side);
    m_map->data()->setRange(centres, centres);
    double highest = 1;
    for (int cell = 0; cell < side * side; ++cell) {
        const double height = density.counts[cell] == 0 ? NAN : std::log(density.counts[cell]);
        highest = std::max(highest, height);
        m_map->data()->setCell(cell % side, cell / side, height);
    }
    m_map->setDataRange({0, highest});
    chart().xAxis->setRange(range);
    chart().yAxis->setRange(range);
    replot();
}

void DensityPlot::restyle()
{
    m_diagonal->setPen(QPen(theme().muted, 1, Qt::DashLine));
}

} // namespace tl
