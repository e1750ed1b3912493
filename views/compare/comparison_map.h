#pragma once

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

    void setComparison(const ComparisonPtr& comparison);
    void setCurrentPair(std::size_t position);
    QSize sizeHint() const override;

signals:
    void pairChosen(const std::string& name);

private:
    ComparisonPtr m_comparison;
    /// The module and layer of each pair that is on the map.
    std::map<std::size_t, std::pair<std::size_t, std::size_t>> m_places;
    ErrorPlot* m_errors;
    GridMap* m_changes;
};

} // namespace tl
