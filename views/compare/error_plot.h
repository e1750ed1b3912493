#pragma once

#include "model/compare/comparison.h"
#include "views/plots/chart.h"

class QCPItemRect;
class QCPItemStraightLine;
class QCPItemText;

namespace tl {

/// The relative error of each pair against execution order, over the band that rounding explains.
class ErrorPlot final : public Chart {
    Q_OBJECT

public:
    explicit ErrorPlot(QWidget* parent = nullptr);

    void setComparison(ComparisonPtr comparison);
    /// The position of the first pair of each step.
    void setSteps(const std::vector<std::size_t>& starts);
    void setCurrentPair(std::size_t position);
    QPointF pointOf(std::size_t position) const;
    /// False for a pair that has not been measured, or cannot be.
    bool hasPoint(std::size_t position) const;
    QStringList stepLabels() const;

signals:
    void pairChosen(int position);

protected:
    void restyle() override;

private:
    std::optional<std::size_t> positionAt(QPointF pixel) const;

    ComparisonPtr m_comparison;
    QCPItemRect* m_band;
    QCPItemText* m_bandLabel;
    QCPItemStraightLine* m_current;
};

} // namespace tl
