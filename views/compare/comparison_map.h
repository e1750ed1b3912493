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
    ErrorPlot* m_errors;
    GridMap* m_changes;
};

} // namespace tl
