#include "views/picture/colored_picture.h"

#include "model/core/display.h"
#include "views/kit/plain_text.h"
#include "views/kit/theme.h"
#include <QPainter>

namespace tl {
namespace {

constexpr double numberedCellPixels = 42;

/// Blocks `[first, end)` of a span, as the elements that they hold.
std::pair<double, double> elementsOf(const BlockedSpan& span, std::uint64_t first, std::uint64_t end)
{
    return {static_cast<double>(span.first + first * span.block),
            static_cast<double>(std::min(end * span.block, span.count) - first * span.block)};
}

Region regionOf(const PooledMatrix& plane, const QRect& blocks, const Region& tile = {})
{
    const auto [left, width] = elementsOf(plane.columns, blocks.x(), blocks.x() + blocks.width());
    const auto [top, height] = elementsOf(plane.rows, blocks.y(), blocks.y() + blocks.height());
    return {tile.left + left, tile.top + top, width, height};
}

QRect blocksInView(const PooledMatrix& plane, const Region& tile, const Region& view)
{
    const auto blockAt = [](const BlockedSpan& span, double position) {
        return std::clamp((position - static_cast<double>(span.first)) / static_cast<double>(span.block), 0.0,
                          static_cast<double>(span.blocks()));
    };
    const QPointF corner(view.left - tile.left, view.top - tile.top);
    return QRectF(
               QPointF(blockAt(plane.columns, corner.x()), blockAt(plane.rows, corner.y())),
               QPointF(blockAt(plane.columns, corner.x() + view.width), blockAt(plane.rows, corner.y() + view.height)))
        .toAlignedRect();
}

QString cellText(const Pool& cell, int digits)
{
    if (cell.hasNan)
        return "NaN";
    if (cell.hasNonFinite())
        return cell.hasPosInf ? "Inf" : "-Inf";
    const bool isShortInteger = std::abs(cell.min) < 1e6 && cell.min == std::trunc(cell.min);
    return shown(displayNumber(cell.min, isShortInteger ? 6 : digits));
}

} // namespace

ColoredPicture::ColoredPicture(PicturePtr picture, const Look& look) : m_picture(std::move(picture)), m_look(look)
{
    if (!m_picture)
        return;
    for (const PictureTile& tile : *m_picture)
        m_images.push_back(colorTile(tile, look));
    findMarks();
}

const PooledMatrix* ColoredPicture::firstPlane() const
{
    return m_images.empty() ? nullptr : &m_picture->front().channels.front();
}

void ColoredPicture::findMarks()
{
    // Many of either show by themselves, and rings would only hide them.
    constexpr std::size_t mostMarks = 32;
    const double outlying = 4 * std::max(m_look.range.high - m_look.centre, m_look.centre - m_look.range.low);
    std::vector<Mark> outliers;
    for (std::size_t index = 0; index < m_images.size(); ++index) {
        const PictureTile& tile = (*m_picture)[index];
        for (const PooledMatrix& plane : tile.channels) {
            for (std::size_t i = 0; i < plane.cells.size(); ++i) {
                const Pool& cell = plane.cells[i];
                std::vector<Mark>& marks = cell.hasNonFinite() ? m_marks : outliers;
                if ((cell.hasNonFinite() || std::abs(cell.extreme(m_look.centre) - m_look.centre) > outlying) &&
                    marks.size() <= mostMarks) {
                    const QPoint place(static_cast<int>(i % plane.columnProfile.size()),
                                       static_cast<int>(i / plane.columnProfile.size()));
                    marks.push_back({tile.tile, regionOf(plane, {place, QSize(1, 1)}),
                                     cell.hasNonFinite() ? m_images[index].pixelColor(place) : theme().text});
                }
            }
        }
    }
    if (m_marks.size() > mostMarks)
        m_marks.clear();
    if (outliers.size() <= mostMarks && m_look.pooling == Pooling::Extreme)
        m_marks.insert(m_marks.begin(), outliers.begin(), outliers.end());
}

void ColoredPicture::drawCells(QPainter& painter, const Mosaic& mosaic, const Viewport& viewport) const
{
    // Beyond this the painter's arithmetic overflows, and one flat colour would say little anyway.
    constexpr double mostPixels = 16'000;
    for (std::size_t index = 0; index < m_images.size(); ++index) {
        const PictureTile& tile = (*m_picture)[index];
        const Region place = mosaic.tileRegion(tile.tile);
        const QRect blocks = blocksInView(tile.channels.front(), place, viewport.visible());
        const QRectF exact = viewport.toPixels(regionOf(tile.channels.front(), blocks, place));
        if (blocks.isEmpty() || exact.width() > mostPixels || exact.height() > mostPixels)
            continue;
        QRect target(QPoint(qRound(exact.left()), qRound(exact.top())),
                     QPoint(qRound(exact.right()) - 1, qRound(exact.bottom()) - 1));
        // Rounding must not cost a cell its pixel.
        if (const QSize missing = blocks.size() - target.size(); missing.width() <= 2 && missing.height() <= 2)
            target.setSize(target.size().expandedTo(blocks.size()));
        if (m_look.mode == ChannelMode::Rgba) {
            painter.fillRect(target, theme().surface);
            painter.fillRect(target, QBrush(theme().border, Qt::DiagCrossPattern));
        }
        painter.drawImage(target, m_images[index], blocks);
    }
}

void ColoredPicture::drawAnnotations(QPainter& painter, const Mosaic& mosaic, const Viewport& viewport) const
{
    const QSizeF cell = viewport.scale();
    const bool hasRoom =
        cell.width() >= numberedCellPixels && cell.height() >= (m_look.mode == ChannelMode::Single ? 18 : 54);
    for (std::size_t index = 0; index < m_images.size() && hasRoom; ++index)
        drawNumbers(painter, index, mosaic.tileRegion((*m_picture)[index].tile), viewport);
    if (std::min(cell.width(), cell.height()) >= 12)
        return;
    painter.save();

    painter.setRenderHint(QPainter::Antialiasing);
    painter.setBrush(Qt::NoBrush);
    for (const auto& [tile, region, color] : m_marks) {
        const Region place = mosaic.tileRegion(tile);
        const QPointF centre =
            viewport.toPixels({place.left + region.left, place.top + region.top, region.width, region.height}).center();
        if (!QRectF({}, viewport.frame()).contains(centre))
            continue;
        for (const QPen& pen : {QPen(theme().surface, 4), QPen(color, 2)}) {
            painter.setPen(pen);
            painter.drawEllipse(centre, 9, 9);
        }
    }
    painter.restore();
}

void ColoredPicture::drawNumbers(QPainter& painter, std::size_t index, const Region& place,
                                 const Viewport& viewport) const
{
    const std::vector<PooledMatrix>& channels = (*m_picture)[index].channels;
    const PooledMatrix& plane = channels[std::min(m_look.channel, channels.size() - 1)];
    if (plane.rows.block != 1 || plane.columns.block != 1)
        return;
    const double width = viewport.scale().width();
    const int digits = std::clamp(static_cast<int>(width / 7) - 5, 2, 7);
    const QRect blocks = blocksInView(plane, place, viewport.visible());
    painter.save();
    QFont font = painter.font();
    font.setPixelSize(std::clamp(static_cast<int>(width / 5.2), 9, 13));
    painter.setFont(font);
    for (int row = blocks.top(); row <= blocks.bottom(); ++row) {
        for (int column = blocks.left(); column <= blocks.right(); ++column) {
            QStringList lines;
            for (const PooledMatrix& channel : channels) {
                if (m_look.mode != ChannelMode::Single || &channel == &plane)
                    lines.append(cellText(channel.at(row, column), digits));
            }
            const bool isLight = qGray(m_images[index].pixel(column, row)) > 130;
            painter.setPen(translucent(isLight ? Qt::black : Qt::white,
                                       static_cast<float>(std::min(0.9, (width - numberedCellPixels + 8) / 16))));
            painter.drawText(viewport.toPixels(regionOf(plane, {column, row, 1, 1}, place)), Qt::AlignCenter,
                             lines.join('\n'));
        }
    }
    painter.restore();
}

} // namespace tl
