#pragma once

#include "model/training/layer_courses.h"
#include "views/plots/chart.h"

class QCPItemStraightLine;

namespace tl {

using SeriesPtr = std::shared_ptr<const Series>;

/// Update, Norm and Maximum, in the order of `RunMeasure`.
QStringList runMeasureTitles();

/// Plots above one another, against the steps of a run. Lines mark the first abnormal step and the chosen one.
class StepChart : public Chart {
    Q_OBJECT

public:
    /// The position of a step in the series.
    void markStep(std::size_t position);

protected:
    StepChart(const QString& name, int plots, QWidget* parent);

    /// It has at least one step.
    void setSeries(SeriesPtr series);
    const SeriesPtr& series() const { return m_series; }
    /// The steps that lead up to a checkpoint. The first is taken to have as many as the second.
    ValueRange stretchBefore(std::size_t position) const;
    /// The checkpoint whose stretch holds a step, or else the nearest.
    std::size_t positionAt(double step) const;
    /// Fits the vertical axis of a plot to its values, which are finite.
    static void fitValues(QCPAxis* axis, ValueRange extent);
    void restyle() override;

private:
    static void moveLines(const std::vector<QCPItemStraightLine*>& lines, std::optional<double> step);

    SeriesPtr m_series;
    /// One in each plot.
    std::vector<QCPItemStraightLine*> m_abnormalLines;
    std::vector<QCPItemStraightLine*> m_chosenLines;
};

} // namespace tl
