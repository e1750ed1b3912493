#pragma once

#include "model/values/picture.h"
#include "views/plots/chart.h"

class QCPItemRect;
class QCPItemStraightLine;

namespace tl {

/// Vectors against their index. Where a pixel holds several values, the line spans from their least to their
/// greatest.
class LinePlot final : public Chart {
    Q_OBJECT

public:
    explicit LinePlot(QWidget* parent = nullptr);

    /// Keeps the zoom if the axis is the same as before.
    void setAxis(const AxisSlice& axis, const QString& title);
    /// Empty pictures are left out.
    void setLines(const std::vector<PicturePtr>& pictures, const QStringList& titles);
    void setPick(std::optional<ViewPosition> position, bool bringsIntoView);
    void setRegion(std::optional<ViewCorners> region);
    PictureRequest request() const;
    bool showsAll() const;

signals:
    void viewChanged();
    void hovered(std::optional<tl::ViewPosition> position);
    void picked(tl::ViewPosition position);
    void regionDragged(tl::ViewCorners corners);

protected:
    void restyle() override;

private:
    void connectMouse();
    void showEverything();
    double indexOf(double position) const;
    double positionOf(double index) const;
    std::optional<ViewPosition> positionAt(QPointF pixel) const;

    AxisSlice m_axis{.count = 0};
    QCPItemStraightLine* m_pick;
    QCPItemRect* m_region;
};

} // namespace tl
