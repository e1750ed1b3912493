#include "views/kit/theme.h"
#include "views/picture/margins.h"
#include "views/picture/picture_canvas.h"

#include <QPainter>

namespace tl {

int PictureCanvas::layerOf(int panel) const
{
    if (m_titles.size() > 1 && m_presentation == Presentation::Difference)
        return m_isFlashing ? 0 : static_cast<int>(m_titles.size()) - 1;
    return m_isFlashing && m_titles.size() > 1 && panel < 2 ? 1 - panel : panel;
}

QString PictureCanvas::titleOf(int panel) const
{
    return (m_titles.value(layerOf(panel)) + "   " + m_titleNotes.value(layerOf(panel))).trimmed();
}

void PictureCanvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    if (m_layers.empty()) {
        painter.setPen(theme().muted);
        painter.drawText(rect(), Qt::AlignCenter, tr("Reading…"));
        return;
    }
    for (int panel = 0; panel < m_frames.size(); ++panel) {
        painter.save();
        painter.translate(m_frames[panel].topLeft());
        paintPanel(painter, panel);
        paintMargins(painter, panel);
        paintCursors(painter);
        painter.restore();
    }
    paintCaption(painter);
}

void PictureCanvas::paintCaption(QPainter& painter) const
{
    painter.setPen(theme().muted);
    if (m_showsImages) {
        painter.drawText(rect(), Qt::AlignBottom | Qt::AlignHCenter,
                         fontMetrics().elidedText(captionOfImages(m_arrangement), Qt::ElideRight, width()));
        return;
    }
    // It moves with the ruler, which square cells may push away from the edge.
    const double indent = std::max(m_viewport.toPixels(m_mosaic.whole()).left(), 0.0);
    painter.translate(indent, panelsRect().center().y());
    painter.rotate(-90);
    painter.drawText(QRectF(-100, 0, 200, 20), Qt::AlignHCenter, titleOfAxis(m_arrangement, AxisRole::Rows));
}

void PictureCanvas::paintPanel(QPainter& painter, int panel) const
{
    const QRectF frame({}, m_viewport.frame());
    const QRectF content = m_viewport.toPixels(m_mosaic.whole()) & frame;
    paintLayer(painter, layerOf(panel), frame.adjusted(0, 0, 2, 2));
    if (isWiping()) {
        const double edge = m_wipeShare * frame.width();
        paintLayer(painter, layerOf(1), frame.adjusted(edge, 0, 2, 2));
        painter.fillRect(QRectF(edge - 1, content.top(), 2, content.height()), theme().text);
        painter.fillRect(QRectF(edge - 4, content.center().y() - 16, 8, 32), theme().text);
    }
    if (m_arrangement.axisOf(AxisRole::Grid))
        drawTileIndices(painter, m_viewport, m_mosaic, m_arrangement.along(AxisRole::Grid));
}

void PictureCanvas::paintMargins(QPainter& painter, int panel) const
{
    const QRectF content = m_viewport.toPixels(m_mosaic.whole()) & QRectF({}, m_viewport.frame());
    if (m_titles.size() > 1) {
        const QRectF line(content.left(), content.top() - (hasProfiles() ? profileDepth : 0) - 24,
                          m_viewport.frame().width() - content.left(), 22);
        painter.setPen(theme().text);
        painter.drawText(line, Qt::AlignBottom,
                         fontMetrics().elidedText(titleOf(panel), Qt::ElideRight, qFloor(line.width())));
        if (isWiping())
            painter.drawText(line.adjusted(0, 0, content.right() - line.right(), 0), Qt::AlignBottom | Qt::AlignRight,
                             titleOf(1));
    }
    if (m_showsImages)
        return;
    if (m_frames[panel].left() == m_frames.front().left())
        drawRuler(painter, m_viewport, content, m_arrangement.along(AxisRole::Rows), Qt::Vertical);
    if (m_frames[panel].top() == m_frames.back().top())
        drawRuler(painter, m_viewport, content, m_arrangement.along(AxisRole::Columns), Qt::Horizontal,
                  panel + 1 == m_frames.size() ? titleOfAxis(m_arrangement, AxisRole::Columns) : QString());
    if (const PooledMatrix* plane = m_layers[layerOf(panel)].sharpest().firstPlane(); plane != nullptr && hasProfiles())
        drawProfiles(painter, m_viewport, content, *plane);
}

void PictureCanvas::paintCursors(QPainter& painter) const
{
    const QRectF reach = QRectF({}, m_viewport.frame()).adjusted(-3, -3, 3, 3);
    painter.setClipRect(reach);
    const auto boxOf = [this](const ViewCorners& corners) {
        return (rectOf(corners[0]) | rectOf(corners[1])).translated(-m_frames.front().topLeft());
    };
    const auto outline = [&](const ViewCorners& corners, int width, Qt::PenStyle style) {
        const QRectF box = boxOf(corners);
        const QSizeF size = box.size().expandedTo({7, 7});
        // Dashing a line that runs far outside the frame takes very long.
        const QRectF drawn = QRectF(box.center() - QRectF({}, size).center(), size) & reach.adjusted(-9, -9, 9, 9);
        for (const QPen& pen : {QPen(theme().surface, width + 2), QPen(theme().text, width, style)}) {
            painter.setPen(pen);
            if (!drawn.isEmpty())
                painter.drawRect(drawn);
        }
    };
    if (m_region) {
        const auto [first, last] = std::minmax((*m_region)[0][0], (*m_region)[1][0]);
        QRegion outside(QRectF({}, m_viewport.frame()).toRect());
        for (std::uint64_t tile = first; tile <= last; ++tile) {
            ViewCorners inTile = *m_region;
            inTile[0][0] = inTile[1][0] = tile;
            outside -= (boxOf(inTile) & reach).toRect();
        }
        for (const QRect& part : outside)
            painter.fillRect(part, translucent(theme().surface, first == last ? 0.45F : 0.7F));
        if (first == last)
            outline(*m_region, 1, Qt::DashLine);
    }
    if (m_hover)
        outline({*m_hover, *m_hover}, 1, Qt::SolidLine);
    if (m_pick)
        outline({*m_pick, *m_pick}, 2, Qt::SolidLine);
}

void PictureCanvas::paintLayer(QPainter& painter, int layer, const QRectF& clip) const
{
    painter.save();
    painter.setClipRect(clip);
    m_layers[layer].overview.drawCells(painter, m_mosaic, m_viewport);
    m_layers[layer].detail.drawCells(painter, m_mosaic, m_viewport);
    m_layers[layer].sharpest().drawAnnotations(painter, m_mosaic, m_viewport);
    painter.restore();
}

} // namespace tl
