#include "views/picture/margins.h"

#include "views/kit/theme.h"
#include <QObject>
#include <QPainter>

namespace tl {
namespace {

/// 1, 2 or 5 times a power of ten.
std::uint64_t roundStep(double least)
{
    for (std::uint64_t power = 1;; power *= 10) {
        for (const std::uint64_t step : {power, 2 * power, 5 * power}) {
            if (static_cast<double>(step) >= std::min(least, 1e18))
                return step;
        }
    }
}

/// Bars that rise from `y = 0` towards negative `y`, for elements that are `scale` pixels apart from `origin` on.
void drawProfile(QPainter& painter, const std::vector<Profile>& profile, const BlockedSpan& span, double origin,
                 double scale)
{
    const double tallest = std::ranges::max(profile, {}, &Profile::maxAbs).maxAbs;
    for (std::size_t i = 0; i < profile.size() && tallest > 0; ++i) {
        const double left = std::round(origin + static_cast<double>(span.first + i * span.block) * scale);
        const double right = std::round(origin + static_cast<double>(span.first + (i + 1) * span.block) * scale);
        const auto bar = [&](double value, const QColor& color) {
            // By the root, so that one outlier does not flatten the rest.
            const double height = std::sqrt(value / tallest) * (profileDepth - 6);
            painter.fillRect(QRectF(left, -height, std::max(1.0, right - left), height), color);
        };
        bar(profile[i].maxAbs, theme().tint(theme().muted, 0.4F));
        bar(profile[i].rms(), theme().accent);
    }
}

} // namespace

void drawRuler(QPainter& painter, const Viewport& viewport, const QRectF& content, const AxisSlice& axis,
               Qt::Orientation orientation, const QString& title)
{
    const bool isAcross = orientation == Qt::Horizontal;
    const double scale = isAcross ? viewport.scale().width() : viewport.scale().height();
    const double room =
        isAcross ? painter.fontMetrics().horizontalAdvance(QString::number(axis.start + axis.count)) + 28 : 30;
    const std::uint64_t step = roundStep(room / scale);
    const auto first =
        static_cast<std::uint64_t>(std::max(0.0, isAcross ? viewport.visible().left : viewport.visible().top));
    painter.setPen(theme().muted);
    double end = isAcross ? content.right() : content.bottom();
    if (!title.isEmpty()) {
        painter.drawText(QRectF(content.right() - 160, content.bottom() + 3, 160, 20), Qt::AlignRight, title);
        end -= painter.fontMetrics().horizontalAdvance(title) + room / 2;
    }
    for (std::uint64_t position = first / step * step; position < axis.count; position += step) {
        const QPointF centre =
            viewport.toPixels({static_cast<double>(position), static_cast<double>(position), 1, 1}).center();
        const double along = isAcross ? centre.x() : centre.y();
        const QString label = QString::number(axis.indexAt(position));
        // One that reached past its panel would run into the first of the next.
        if (along + (isAcross && title.isEmpty() ? painter.fontMetrics().horizontalAdvance(label) / 2.0 : 0) > end)
            break;
        if (along < (isAcross ? content.left() : content.top()) - 1)
            continue;
        if (isAcross)
            painter.drawText(QRectF(along - 80, content.bottom() + 3, 160, 20), Qt::AlignHCenter | Qt::AlignTop, label);
        else
            painter.drawText(QRectF(content.left() - 166, along - 10, 160, 20), Qt::AlignRight | Qt::AlignVCenter,
                             label);
    }
}

QString titleOfAxis(const Arrangement& arrangement, AxisRole role)
{
    const auto axis = arrangement.axisOf(role);
    return axis ? QObject::tr("Axis %1").arg(*axis) : QString();
}

QString captionOfImages(const Arrangement& arrangement)
{
    QStringList parts;
    for (const auto& [role, name] : {std::pair(AxisRole::Grid, QObject::tr("Tiles")),
                                     {AxisRole::Channels, QObject::tr("Channels")},
                                     {AxisRole::Rows, QObject::tr("Rows")},
                                     {AxisRole::Columns, QObject::tr("Columns")}}) {
        if (arrangement.axisOf(role))
            parts.append(name + ": " + titleOfAxis(arrangement, role).toLower());
    }
    return parts.join("  ·  ");
}

void drawTileIndices(QPainter& painter, const Viewport& viewport, const Mosaic& mosaic, const AxisSlice& tiles)
{
    painter.save();
    QFont font = painter.font();
    font.setPointSizeF(font.pointSizeF() * 0.85);
    painter.setFont(font);
    const QFontMetricsF metrics(font);
    const QSizeF tileSize = viewport.toPixels(mosaic.tileRegion(0)).size();
    // Labels would cover small tiles, so there only the first of a row has one, and not that of every row.
    const double leastSide = 2.5 * metrics.height();
    const auto rowStride = static_cast<std::uint64_t>(
        std::clamp(std::ceil(1.5 * metrics.height() / tileSize.height()), 1.0, 1.0 * mostTiles));
    const bool labelsEveryTile = std::min(tileSize.width(), tileSize.height()) >= leastSide;
    std::optional<std::uint64_t> labelledRow;
    for (std::uint64_t tile = 0; tile < mosaic.tiles; ++tile) {
        const QRectF inView = viewport.toPixels(mosaic.tileRegion(tile)) & QRectF({}, viewport.frame());
        const std::uint64_t row = tile / mosaic.tilesAcross;
        if (inView.isEmpty() || row % rowStride != 0 || (!labelsEveryTile && row == labelledRow))
            continue;
        labelledRow = row;
        const QString index = QString::number(tiles.indexAt(tile));
        const QRectF label(inView.topLeft(), QSizeF(metrics.horizontalAdvance(index) + 5, metrics.height()));
        painter.fillRect(label, translucent(theme().surface, 0.8F));
        painter.setPen(theme().text);
        painter.drawText(label, Qt::AlignCenter, index);
    }
    painter.restore();
}

void drawProfiles(QPainter& painter, const Viewport& viewport, const QRectF& content, const PooledMatrix& plane)
{
    const QPointF origin = viewport.toPixels({}).topLeft();
    painter.save();
    painter.translate(0, content.top() - 3);
    painter.setClipRect(QRectF(content.left(), -profileDepth, content.width(), profileDepth));
    drawProfile(painter, plane.columnProfile, plane.columns, origin.x(), viewport.scale().width());
    painter.restore();

    painter.save();
    painter.translate(content.right() + 3, 0);
    painter.rotate(90);
    painter.setClipRect(QRectF(content.top(), -profileDepth, content.height(), profileDepth));
    drawProfile(painter, plane.rowProfile, plane.rows, origin.y(), viewport.scale().height());
    painter.restore();

    const QRectF corner(content.right() + 6, content.top() - profileDepth + 4, profileDepth, profileDepth - 7);
    painter.setPen(theme().muted);
    painter.drawText(corner, Qt::AlignLeft | Qt::AlignTop, QObject::tr("max"));
    painter.setPen(theme().accent);
    painter.drawText(corner, Qt::AlignLeft | Qt::AlignBottom, QObject::tr("RMS"));
}

} // namespace tl
