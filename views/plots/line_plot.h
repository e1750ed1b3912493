#pragma once

#include "model/values/picture.h"
#include "views/plots/chart.h"

class QCPItemStraightLine;

namespace tl {

/// Vectors against their index. Where a pixel holds several values, the line spans from their least to their
/// greatest.
class LinePlot final : public Chart {
    Q_OBJECT

public:
    explicit LinePlot(QWidget* parent = nullptr);

    /// Keeps the zoom if the axis is the same as before.
    void setAxis(const AxisSlice& axis);
    /// Empty pictures are left out.
    void setLines(const std::vector<PicturePtr>& pictures, const QStringList& titles);
    void setPick(std::optional<ViewPosition> position, bool bringsIntoView);
    PictureRequest request() const;

signals:
    void viewChanged();
    void hovered(std::optional<tl::ViewPosition> position);
    void picked(tl::ViewPosition position);

protected:
    void restyle() override;

private:
    void showEverything();
    double indexOf(double position) const;
    double positionOf(double index) const;
    std::optional<ViewPosition> positionAt(QPointF pixel) const;

    AxisSlice m_axis{.count = 0};
    QCPItemStraightLine* m_pick;
};

} // namespace tl
