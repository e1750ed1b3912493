#include "views/run/course_view.h"

#include "views/kit/controls.h"
#include "views/kit/look.h"
#include "views/kit/message_view.h"
#include "views/kit/plain_text.h"
#include "views/plots/ridge_plot.h"

#include <qcustomplot.h>

namespace tl {
namespace {

constexpr int courseCurves = 3;

} // namespace

CoursePlot::CoursePlot(QWidget* parent) : StepChart(tr("Curves of the tensor"), courseCurves, parent)
{
    for (int curve = 0; curve < courseCurves; ++curve) {
        QCPAxisRect* plot = chart().axisRect(curve);
        plot->axis(QCPAxis::atLeft)->setLabel(runMeasureTitles()[curve]);
        chart().addGraph(plot->axis(QCPAxis::atBottom), plot->axis(QCPAxis::atLeft));
    }
    // The graph after the curves marks the steps with NaN or Inf.
    chart().addGraph()->setLineStyle(QCPGraph::lsNone);
    connect(&chart(), &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        if (series() && event->button() == Qt::LeftButton)
            emit stepChosen(series()->steps[positionAt(chart().xAxis->pixelToCoord(event->position().x()))].step);
    });
}

void CoursePlot::setCourse(SeriesPtr run, std::size_t tensor)
{
    setSeries(std::move(run));
    const std::vector<StepPoint>& points = series()->tensors[tensor].points;
    for (int curve = 0; curve < courseCurves; ++curve) {
        QCPGraph* graph = chart().graph(curve);
        graph->data()->clear();
        ValueRange extent = ValueRange::none();
        for (std::size_t i = 0; i < points.size(); ++i) {
            const double value = measureOf(points[i], static_cast<RunMeasure>(curve)).value_or(NAN);
            // QCustomPlot ignores a range that comes near the limits of a double.
            const bool isDrawn = std::abs(value) < 1e200;
            graph->addData(stretchBefore(i).high, isDrawn ? value : NAN);
            extent = isDrawn ? extent.unitedWith({value, value}) : extent;
        }
        fitValues(graph->valueAxis(), extent);
    }
    QCPGraph* faults = chart().graph(courseCurves);
    faults->data()->clear();
    const QCPRange top = chart().yAxis->range();
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (points[i].nan + points[i].inf != 0)
            faults->addData(stretchBefore(i).high, top.upper - top.size() / 12);
    }
    replot();
}

void CoursePlot::restyle()
{
    StepChart::restyle();
    for (int curve = 0; curve < courseCurves; ++curve) {
        chart().graph(curve)->setPen(QPen(theme().accent, 1.5));
        chart().graph(curve)->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 4));
    }
    chart()
        .graph(courseCurves)
        ->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssTriangleInverted, QColor(nanColor), QColor(nanColor), 9));
}

CourseView::CourseView(QWidget* parent)
    : QWidget(parent),
      m_tensors(makeChoice(tr("Tensor of this layer"), {})),
      m_curves(new CoursePlot),
      m_lower(new QStackedWidget),
      m_message(new MessageView),
      m_ridges(new RidgePlot)
{
    m_tensors->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_ridges->setAccessibleName(tr("Histogram at each step"));
    m_ridges->setRowTitle(tr("Step"));
    m_lower->addWidget(m_message);
    m_lower->addWidget(m_ridges);
    QVBoxLayout* layout = layOutPane(this, {m_tensors}, m_curves);
    layout->setStretchFactor(m_curves, 3);
    layout->addWidget(m_lower, 2);
    layout->setContentsMargins(0, 0, 6, 0);
    connect(m_tensors, &QComboBox::currentIndexChanged, this,
            [this](int index) { emit tensorChosen(std::string(m_names.at(index))); });
    connect(m_curves, &CoursePlot::stepChosen, this, &CourseView::stepChosen);
    connect(m_ridges, &RidgePlot::ridgeChosen, this, [this](int ridge) { emit stepChosen(m_ridgeSteps.at(ridge)); });
}

void CourseView::showCourse(const SeriesPtr& series, std::size_t tensor, const std::vector<std::size_t>& neighbours,
                            std::size_t position)
{
    const QSignalBlocker quiet(m_tensors);
    m_tensors->clear();
    m_names.clear();
    for (const std::size_t neighbour : neighbours)
        m_tensors->addItem(shown(m_names.emplace_back(series->tensors[neighbour].name)));
    m_tensors->setCurrentIndex(static_cast<int>(std::ranges::find(neighbours, tensor) - neighbours.begin()));
    m_curves->setCourse(series, tensor);
    m_curves->markStep(position);
}

void CourseView::showHistograms(std::vector<std::uint64_t> steps, const std::vector<Histogram>& histograms)
{
    QStringList labels;
    m_ridgeSteps = std::move(steps);
    for (const std::uint64_t step : m_ridgeSteps)
        labels.append(QString::number(step));
    m_ridges->setRidges(labels, histograms);
    m_lower->setCurrentWidget(m_ridges);
}

void CourseView::showMessage(const QString& title, const QString& detail, Tone tone)
{
    m_message->setMessage(title, detail, tone);
    m_lower->setCurrentWidget(m_message);
}

} // namespace tl
