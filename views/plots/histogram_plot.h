#pragma once

#include "model/stats/summary.h"

#include "views/plots/chart.h"

class QCPItemRect;

namespace tl {

/// One histogram, or A's and B's over the same bins. Zooming and panning ask for new bins rather than stretch the
/// old ones.
class HistogramPlot final : public Chart {
    Q_OBJECT

public:
    explicit HistogramPlot(QWidget* parent = nullptr);

    /// Starts afresh for data that spans `extent`, and shows all of it.
    void reset(ValueRange extent, const QString& axisTitle);
    void setHistograms(std::vector<Histogram> histograms);
    /// For the legend.
    void setSideNames(const QString& a, const QString& b);
    void setLogCounts(bool isLog);
    /// For a plot with little room.
    void hideAxisTitles();
    void zoomTo(ValueRange range);
    void showEverything() { zoomTo(m_extent); }

    /// The part of the data's extent that is in view.
    ValueRange visibleRange() const;
    bool isZoomed() const { return visibleRange() != m_extent; }
    const std::vector<Histogram>& histograms() const { return m_histograms; }

signals:
    void visibleRangeChanged();
    /// -1 once the pointer is over no bin.
    void binHovered(int bin);

protected:
    bool event(QEvent* event) override;
    void restyle() override;

private:
    void connectMouse();
    void keepViewSensible();
    void hover(std::optional<double> position);

    void redraw();

    QCPItemRect* m_highlight;
    std::vector<Histogram> m_histograms;
    ValueRange m_extent{0, 1};

    double m_unit = 1;
    bool m_isLog = true;
    bool m_hasAxisTitles = true;
    int m_hoveredBin = -1;
};

} // namespace tl
