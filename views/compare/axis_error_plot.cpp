#include "views/compare/axis_error_plot.h"

#include "views/kit/look.h"
#include "views/kit/theme.h"
#include <qcustomplot.h>

namespace tl {

AxisErrorPlot::AxisErrorPlot(const AxisErrors& errors, bool isFirst, Measure measure, QWidget* parent)
    : Chart(tr("Error along axis %1").arg(errors.axis), parent)
{
    QCPGraph* steps = chart().addGraph();
    QCPGraph* nonFinite = chart().addGraph();
    steps->setLineStyle(QCPGraph::lsStepLeft);
    nonFinite->setLineStyle(QCPGraph::lsImpulse);
    const std::vector<double> values =
        measure == Measure::Relative ? errors.relativeErrors() : errors.rootMeanSquareErrors();
    double tallest = 0;
    for (const double value : values)
        tallest = value < HUGE_VAL ? std::max(tallest, value) : tallest;
    tallest = tallest > 0 ? 1.08 * std::clamp(tallest, 1e-100, 1e100) : 1;
    for (std::size_t i = 0; i <= values.size(); ++i) {
        const auto index = static_cast<double>(i * errors.block);
        const double value = values[std::min(i, values.size() - 1)];
        steps->addData(index - 0.5, value < tallest ? value : tallest);
        if (i < values.size() && value == HUGE_VAL)
            nonFinite->addData(index, tallest);
    }
    useWholeTicks(chart().xAxis);
    chart().xAxis->setLabel(tr("Index on axis %1").arg(errors.axis));
    if (isFirst)
        chart().yAxis->setLabel(measure == Measure::Relative ? tr("Relative error") : tr("RMS error"));
    chart().xAxis->ticker()->setTickCount(4);
    chart().yAxis->ticker()->setTickCount(3);
    chart().xAxis->setRange(-0.5, static_cast<double>(errors.size) - 0.5);
    chart().yAxis->setRange(0, tallest);
}

void AxisErrorPlot::setIndexTitle(const QString& title)
{
    chart().xAxis->setLabel(title);
}

void AxisErrorPlot::restyle()
{
    chart().graph(0)->setPen(QPen(theme().accent));
    chart().graph(0)->setBrush(translucent(theme().accent, 0.3F));
    chart().graph(1)->setPen(QPen(QColor(nanColor), 2));
}

} // namespace tl
