#pragma once

#include "model/browse/layer_grid.h"
#include "model/compare/comparison.h"
#include <QStackedWidget>

namespace tl {

class ErrorPlot;
class GridMap;

/// A comparison at a glance: what changed by layer and module for weights, or their signal to noise if they are
/// quantized, and otherwise the error in order.
class ComparisonMap final : public QStackedWidget {
    Q_OBJECT

public:
    explicit ComparisonMap(QWidget* parent = nullptr);

    /// What takes a walk over every pair, and so is made off the GUI thread.
    struct Layout {
        explicit Layout(const Comparison& paired);

        LayerGrid grid;
        std::vector<std::size_t> steps;
        bool isQuantized;
    };

    /// For new pairs, before `setComparison`.
    void setLayoutOfPairs(Layout made);
    /// Takes any state of the comparison that the grid is of.
    void setComparison(const ComparisonPtr& comparison);
    void setCurrentPair(std::size_t position);
    QSize sizeHint() const override;

signals:
    void pairChosen(const std::string& name);

private:
    void showChanges();
    void showSignalToNoise();

    ComparisonPtr m_comparison;
    bool m_isQuantized = false;
    LayerGrid m_grid{{}};
    ErrorPlot* m_errors;
    GridMap* m_changes;
};

} // namespace tl
