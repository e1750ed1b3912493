#pragma once

#include "model/stats/summary.h"
#include "views/plots/chart.h"

namespace tl {

/// Histograms over the same bins, one above another, as tall as the square root of their counts.
class RidgePlot final : public Chart {
    Q_OBJECT

public:
    explicit RidgePlot(QWidget* parent = nullptr);

    /// The first is on top.
    void setRidges(const QStringList& labels, const std::vector<Histogram>& histograms);
    int ridgeCount() const;
    /// What the labels of the ridges are.
    void setRowTitle(const QString& title);

signals:
    void ridgeChosen(int ridge);

protected:
    void restyle() override;
};

} // namespace tl
