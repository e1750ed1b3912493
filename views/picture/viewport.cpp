#include "views/picture/viewport.h"

#include <algorithm>

namespace tl {
namespace {

constexpr double largestSquareCell = 96;
constexpr double largestCell = 160;

} // namespace

void Viewport::setContent(const Region& whole, bool fillsFrame)
{
    m_whole = whole;
    m_fillsFrame = fillsFrame;
    fit();
}

void Viewport::setFrame(QSizeF frame)
{
    m_frame = frame.expandedTo({1, 1});
    keepInBounds();
}

void Viewport::zoomAt(QPointF pixel, double factor)
{
    const QPointF anchor = toContent(pixel);
    m_zoom = std::clamp(m_zoom * factor, 1.0, std::max(1.0, largestCell / smallestScale()));
    m_zoom = m_zoom < 1.001 ? 1 : m_zoom;
    m_centre += anchor - toContent(pixel);
    keepInBounds();
}

void Viewport::pan(QPointF pixels)
{
    m_centre -= QPointF(pixels.x() / scale().width(), pixels.y() / scale().height());
    keepInBounds();
}

void Viewport::centreOn(QPointF point, double cellPixels)
{
    m_zoom = std::max(m_zoom, cellPixels / smallestScale());
    m_centre = point;
    keepInBounds();
}

QSizeF Viewport::fittingScale() const
{
    const QSizeF filling(m_frame.width() / m_whole.width, m_frame.height() / m_whole.height);
    const double square = std::min({filling.width(), filling.height(), largestSquareCell});
    return m_fillsFrame ? filling : QSizeF(square, square);
}

QSizeF Viewport::scale() const
{
    return fittingScale().expandedTo(QSizeF(1, 1) * (smallestScale() * m_zoom));
}

Region Viewport::visible() const
{
    const QPointF corner = toContent({0, 0});
    return {corner.x(), corner.y(), m_frame.width() / scale().width(), m_frame.height() / scale().height()};
}

QPointF Viewport::toContent(QPointF pixel) const
{
    return m_centre + QPointF((pixel.x() - m_frame.width() / 2) / scale().width(),
                              (pixel.y() - m_frame.height() / 2) / scale().height());
}

QRectF Viewport::toPixels(const Region& region) const
{
    const QSizeF perElement = scale();
    return {(region.left - m_centre.x()) * perElement.width() + m_frame.width() / 2,
            (region.top - m_centre.y()) * perElement.height() + m_frame.height() / 2, region.width * perElement.width(),
            region.height * perElement.height()};
}

void Viewport::keepInBounds()
{
    const auto bounded = [](double centre, double shown, double size) {
        return shown >= size ? size / 2 : std::clamp(centre, shown / 2, size - shown / 2);
    };
    m_centre = {bounded(m_centre.x(), visible().width, m_whole.width),
                bounded(m_centre.y(), visible().height, m_whole.height)};
}

} // namespace tl
