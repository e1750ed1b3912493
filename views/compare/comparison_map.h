#pragma once

#include "model/browse/layer_grid.h"
#include "model/compare/comparison.h"
#include <QStackedWidget>

namespace tl {

class ErrorPlot;
class GridMap;

/// A comparison at a glance: what changed by layer and module for weights, and otherwise the error in order.
class ComparisonMap final : public QStackedWidget {
    Q_OBJECT

public:
    explicit ComparisonMap(QWidget* parent = nullptr);

    /// It walks every pair, so call it off the GUI thread.
    static LayerGrid gridOf(const Comparison& paired);
    /// For new pairs, before `setComparison`.
    void setGrid(LayerGrid grid) { m_grid = std::move(grid); }
    /// Takes any state of the comparison that the grid is of.
    void setComparison(const ComparisonPtr& comparison);
    void setCurrentPair(std::size_t position);
    QSize sizeHint() const override;

signals:
    void pairChosen(const std::string& name);

private:
    ComparisonPtr m_comparison;
    LayerGrid m_grid{{}};
    ErrorPlot* m_errors;
    GridMap* m_changes;
};

} // namespace tl
