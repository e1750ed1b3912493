#pragma once

#include "views/run/timeline_plot.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace tl {

class Notice;

/// The left half of a run's tab: the finding, the loss and the map. It keeps track of the chosen step and tensor.
class TimelineView final : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(QWidget* parent = nullptr);

    /// It has at least one step. What the user has chosen stays chosen; otherwise the finding is.
    void setSeries(SeriesPtr series);
    /// False if the run has no such tensor.
    bool selectTensor(const std::string& name);
    /// The checkpoint of this step, or else the next or the last.
    void selectStep(std::uint64_t step);

    Notice& finding() const { return *m_finding; }
    std::size_t position() const { return m_position; }
    /// Positions in the series: of the chosen tensor, and of all in its layer.
    std::size_t tensor() const { return m_tensor; }
    const std::vector<std::size_t>& neighbours() const { return m_layers[layerOf(m_tensor)].members; }

signals:
    void selectionChanged();
    /// It is never the first.
    void comparisonWanted(std::size_t position);

private:
    void choose(RunCell cell);
    void chooseAt(std::size_t position);
    std::size_t positionOf(std::uint64_t step) const;
    void showSelection();
    void showReadout(RunCell cell);
    std::optional<std::size_t> findTensor(const std::string& name) const;
    std::size_t layerOf(std::size_t tensor) const;
    RunMeasure measure() const;

    Notice* m_finding;
    QLabel* m_readout;
    QComboBox* m_measure;
    QPushButton* m_compare;
    TimelinePlot* m_plot;
    SeriesPtr m_series;
    std::vector<LayerCourse> m_layers;
    std::size_t m_position = 0;
    std::size_t m_tensor = 0;
    bool m_hasUserChosen = false;
};

} // namespace tl
