#pragma once

#include "views/run/step_chart.h"

class QCPColorScale;
class QCPItemText;

namespace tl {

/// A place in the map of a run.
struct RunCell {
    /// Of the step, in the series.
    std::size_t position = 0;
    std::size_t layer = 0;

    bool operator==(const RunCell&) const = default;
};

/// The loss of a run, and under it a map with a row for each layer and a column for each checkpoint.
class TimelinePlot final : public StepChart {
    Q_OBJECT

public:
    explicit TimelinePlot(QWidget* parent = nullptr);

    void setRun(SeriesPtr run, std::vector<LayerCourse> layers);
    void setMeasure(RunMeasure measure);
    void setCurrent(RunCell cell);
    /// In the widget's own coordinates.
    QRectF rectOf(RunCell cell) const;

signals:
    void hovered(std::optional<tl::RunCell> cell);
    void cellChosen(tl::RunCell cell);
    /// The checkpoint is to be compared with the one before it.
    void stepChosen(std::size_t position);

protected:
    void restyle() override;
    void resizeEvent(QResizeEvent* event) override;

private:
    class Cells;

    void connectMouse();
    void addKeys();
    void showLoss();
    void findScale();
    void labelLayers();
    void paintCells(QPainter& painter) const;
    QColor colorOf(const StepPoint& point) const;
    std::optional<RunCell> cellAt(QPointF pixel) const;

    QCPAxisRect* m_map;
    QCPColorScale* m_scale;
    QCPItemText* m_noLoss;
    std::vector<LayerCourse> m_layers;
    RunMeasure m_measure = RunMeasure::Update;
    RunCell m_current;
};

} // namespace tl
