#include "views/compare/curves_view.h"

#include "views/kit/controls.h"
#include "views/kit/plain_text.h"
#include <qcustomplot.h>

namespace tl {
namespace {

/// Graphs 0 and 1 are the points of A and B, and their functions follow.
constexpr int firstFunctionGraph = 2;

/// The functions are all straight beyond this, and a few large inputs would squeeze the rest into a corner.
QCPRange tellingInputs(const ActivationCurves& curves)
{
    constexpr float reach = 5;
    QCPRange range(-0.01, 0.01);
    for (const float input : curves.a.inputs)
        range.expand(std::isfinite(input) ? std::clamp(input, -reach, reach) : 0);
    return range;
}

} // namespace

CurvePlot::CurvePlot(Height height, QWidget* parent)
    : Chart(height == Height::Output ? tr("Output against input") : tr("Output less A's function"), parent),
      m_height(height)
{
    for (int graph = 0; graph < 2 * firstFunctionGraph; ++graph) {
        chart().addGraph()->setLineStyle(graph < firstFunctionGraph ? QCPGraph::lsNone : QCPGraph::lsLine);
        chart().graph(graph)->setAdaptiveSampling(false);
    }
    chart().legend->clearItems();
    for (const int graph : {0, firstFunctionGraph, 1, firstFunctionGraph + 1})
        chart().graph(graph)->addToLegend();
    chart().legend->setVisible(height == Height::Output);
    chart().axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignLeft);
    // The two plots lie one above the other, and their inputs must line up.
    chart().axisRect()->setMinimumMargins(
        {fontMetrics().horizontalAdvance("-0.00008") + 2 * fontMetrics().height(), 8, 8, 0});
    chart().yAxis->ticker()->setTickCount(4);
}

void CurvePlot::setCurves(const ActivationCurves& curves)
{
    constexpr int stepsOfALine = 400;
    const QCPRange inputs = tellingInputs(curves);
    QCPRange heights(0, 0);
    const auto add = [&](QCPGraph* graph, double input, double output) {
        const double height = output - (m_height == Height::Output ? 0 : activate(curves.a.function, input));
        if (inputs.contains(input) && std::isfinite(height)) {
            graph->addData(input, height);
            heights.expand(height);
        }
    };
    for (const int side : {0, 1}) {
        const SeenActivation& seen = side == 0 ? curves.a : curves.b;
        QCPGraph* points = chart().graph(side);
        QCPGraph* line = chart().graph(firstFunctionGraph + side);
        points->data()->clear();
        line->data()->clear();
        points->setName(side == 0 ? tr("A's values") : tr("B's values"));
        line->setName(shown(nameOf(seen.function)));
        for (std::size_t i = 0; i < seen.inputs.size(); ++i)
            add(points, seen.inputs[i], seen.outputs[i]);
        for (int step = 0; step <= stepsOfALine; ++step) {
            const double input = inputs.lower + inputs.size() * step / stepsOfALine;
            add(line, input, activate(seen.function, input));
        }
    }
    const double margin = std::max(heights.size() * 0.06, 1e-12);
    chart().xAxis->setRange(inputs);
    chart().yAxis->setRange(heights.lower - margin, heights.upper + margin);
    chart().xAxis->setLabel(m_height == Height::Output ? QString() : tr("Input, from %1").arg(shown(curves.inputName)));
    chart().yAxis->setLabel(m_height == Height::Output ? tr("Output")
                                                       : tr("Output − %1").arg(shown(nameOf(curves.a.function))));
    replot();
}

QStringList CurvePlot::legendNames() const
{
    QStringList names;
    for (int graph = 0; graph < chart().graphCount(); ++graph)
        names.append(chart().graph(graph)->name());
    return names;
}

void CurvePlot::restyle()
{
    for (const int side : {0, 1}) {
        const QColor color = side == 0 ? theme().accent : theme().secondAccent;
        // A's points are the larger, so that B's do not hide them.
        chart().graph(side)->setScatterStyle(
            QCPScatterStyle(QCPScatterStyle::ssDisc, translucent(color, 0.5F), side == 0 ? 6 : 3.5));
        chart().graph(firstFunctionGraph + side)->setPen(QPen(color, 1.5, side == 0 ? Qt::SolidLine : Qt::DashLine));
    }
}

CurvesView::CurvesView(QWidget* parent)
    : QWidget(parent),
      m_plots{new CurvePlot(CurvePlot::Height::Output), new CurvePlot(CurvePlot::Height::OutputLessFunctionOfA)}
{
    useSurface(this);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(paneMargin, 6, paneMargin, 0);
    layout->setSpacing(0);
    layout->addWidget(m_plots[0], 4);
    layout->addWidget(m_plots[1], 5);
}

void CurvesView::setCurves(const ActivationCurves& curves)
{
    for (CurvePlot* plot : m_plots)
        plot->setCurves(curves);
}

} // namespace tl
