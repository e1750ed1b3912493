#pragma once

#include "model/values/picture.h"
#include <QRectF>

namespace tl {

/// Which part of a mosaic shows in a frame. Cells that are stretched to fill the frame become square as one zooms in.
class Viewport {
public:
    /// Shows all of it.
    void setContent(const Region& whole, bool fillsFrame);
    void setFrame(QSizeF frame);
    void fit()
    {
        m_zoom = 1;
        keepInBounds();
    }
    /// `pixel` stays over the same element.
    void zoomAt(QPointF pixel, double factor);
    void pan(QPointF pixels);
    /// Zooms in, if need be, until cells have this many pixels.
    void centreOn(QPointF point, double cellPixels);

    bool showsAll() const { return m_zoom == 1; }
    QSizeF frame() const { return m_frame; }
    /// Pixels per element.
    QSizeF scale() const;
    Region visible() const;
    QPointF toContent(QPointF pixel) const;
    QRectF toPixels(const Region& region) const;

private:
    QSizeF fittingScale() const;
    double smallestScale() const { return std::min(fittingScale().width(), fittingScale().height()); }
    void keepInBounds();

    Region m_whole{0, 0, 1, 1};
    bool m_fillsFrame = false;
    QSizeF m_frame{1, 1};
    QPointF m_centre;
    double m_zoom = 1;
};

} // namespace tl
