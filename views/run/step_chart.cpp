#include "views/run/step_chart.h"

#include "views/kit/theme.h"

#include <qcustomplot.h>

namespace tl {

QStringList runMeasureTitles()
{
    return {StepChart::tr("Update"), StepChart::tr("Norm"), StepChart::tr("Maximum")};
}

StepChart::StepChart(const QString& name, int plots, QWidget* parent) : Chart(name, parent)
{
    for (int plot = 1; plot < plots; ++plot)
        addPlotBelow();
    for (QCPAxisRect* plot : chart().axisRects()) {
        useWholeTicks(plot->axis(QCPAxis::atBottom));
        plot->axis(QCPAxis::atLeft)->ticker()->setTickCount(3);
        plot->axis(QCPAxis::atLeft)->setNumberPrecision(5);
        for (auto* lines : {&m_chosenLines, &m_abnormalLines}) {
            auto* line = lines->emplace_back(new QCPItemStraightLine(&chart()));
            line->setClipAxisRect(plot);
            line->setLayer("axes");
            line->setVisible(false);
        }
    }
    chart().axisRects().back()->axis(QCPAxis::atBottom)->setLabel(tr("Step"));
}

void StepChart::setSeries(SeriesPtr series)
{
    m_series = std::move(series);
    const double first = stretchBefore(0).low;
    const auto last = static_cast<double>(m_series->steps.back().step);
    chart().xAxis->setRange(first, last + (last - first) / 80);
    const std::optional<Abnormality>& found = m_series->firstAbnormal;
    moveLines(m_abnormalLines, found ? std::optional(stretchBefore(found->position).high) : std::nullopt);
}

void StepChart::markStep(std::size_t position)
{
    moveLines(m_chosenLines, stretchBefore(position).high);
    replot();
}

ValueRange StepChart::stretchBefore(std::size_t position) const
{
    const auto stepAt = [this](std::size_t at) { return static_cast<double>(m_series->steps[at].step); };
    if (position > 0)
        return {stepAt(position - 1), stepAt(position)};
    const double gap = m_series->steps.size() > 1 ? stepAt(1) - stepAt(0) : std::max(stepAt(0), 1.0);
    return {stepAt(0) - gap, stepAt(0)};
}

std::size_t StepChart::positionAt(double step) const
{
    const std::vector<RunStep>& steps = m_series->steps;
    const auto found =
        std::ranges::lower_bound(steps, step, {}, [](const RunStep& one) { return static_cast<double>(one.step); });
    return std::min<std::size_t>(found - steps.begin(), steps.size() - 1);
}

void StepChart::fitValues(QCPAxis* axis, ValueRange extent)
{
    const ValueRange range = extent.nonEmpty();
    const double margin = (range.high - range.low) * 0.12;
    axis->setRange(range.low - margin, range.high + margin);
    axis->setTickLabels(!extent.isNone());
}

void StepChart::moveLines(const std::vector<QCPItemStraightLine*>& lines, std::optional<double> step)
{
    for (QCPItemStraightLine* line : lines) {
        line->setVisible(step.has_value());
        line->point1->setTypeY(QCPItemPosition::ptViewportRatio);
        line->point2->setTypeY(QCPItemPosition::ptViewportRatio);
        line->point1->setCoords(step.value_or(0), 0);
        line->point2->setCoords(step.value_or(0), 1);
    }
}

void StepChart::restyle()
{
    for (QCPItemStraightLine* line : m_abnormalLines)
        line->setPen(QPen(theme().bad, 2));
    for (QCPItemStraightLine* line : m_chosenLines)
        line->setPen(QPen(theme().text, 1, Qt::DashLine));
}

} // namespace tl
