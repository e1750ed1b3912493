#include "views/kit/cell_delegate.h"

#include "views/kit/roles.h"

#include <QPainter>
#include <QPainterPath>
#include <QTreeView>

namespace tl {
namespace {

constexpr int cellMargin = 6;
constexpr int badgePadding = 5;
constexpr int sparklineWidth = 52;

void drawSparkline(QPainter& painter, const QRectF& area, const QByteArray& heights)
{
    const double width = area.width() / static_cast<double>(heights.size());
    QPainterPath bars;
    for (int i = 0; i < heights.size(); ++i) {
        const double share = static_cast<unsigned char>(heights[i]) / 255.0;
        const double height = share == 0 ? 0 : std::max(share * area.height(), 1.0);
        bars.addRect(area.left() + i * width, area.bottom() - height, width, height);
    }
    painter.fillPath(bars, theme().tint(theme().accent, 0.8F));
}

void drawPill(QPainter& painter, const QRectF& area, const QColor& color)
{
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawRoundedRect(area, 3, 3);
}

} // namespace

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const
{
    QStyleOptionViewItem background = option;
    initStyleOption(&background, index);
    const QString text = std::exchange(background.text, {});
    background.state &= ~QStyle::State_HasFocus;
    option.widget->style()->drawControl(QStyle::CE_ItemViewItem, &background, painter, option.widget);

    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setFont(background.font);
    const QColor color = theme().colorOf(static_cast<Tone>(index.data(ToneRole).toInt()));
    QRect area = option.rect.adjusted(cellMargin, 3, -cellMargin, -3);
    if (const QByteArray heights = index.data(SparklineRole).toByteArray(); !heights.isEmpty())
        drawSparkline(*painter, area, heights);
    if (const double share = index.data(BarRole).toDouble(); share > 0)
        drawPill(*painter, QRectF(area.left(), area.top(), share * area.width(), area.height()),
                 translucent(theme().accent, 0.22F));
    if (index.data(BadgeRole).toBool() && !text.isEmpty()) {

        area.adjust(-2, 0, 4, 0);
        area.setWidth(std::min(area.width(), background.fontMetrics.horizontalAdvance(text) + 2 * badgePadding + 2));
        drawPill(*painter, area, translucent(color, 0.15F));
        area.adjust(badgePadding, 0, 1 - badgePadding, 0);
    }
    painter->setPen(color);
    painter->drawText(area, static_cast<int>(background.displayAlignment) | Qt::TextSingleLine | Qt::TextDontClip,
                      background.fontMetrics.elidedText(text, option.textElideMode, area.width()));
    painter->restore();
}

int widthOfCell(const QTreeView& view, const QModelIndex& index)
{
    const QString text = index.data().toString();
    int width = 0;
    if (!text.isEmpty()) {
        const QVariant font = index.data(Qt::FontRole);
        const QFontMetrics metrics = font.isValid() ? QFontMetrics(font.value<QFont>()) : view.fontMetrics();
        width = metrics.horizontalAdvance(text) + 2 + (index.data(BadgeRole).toBool() ? badgePadding : 0);
    } else if (!index.data(SparklineRole).toByteArray().isEmpty()) {
        width = sparklineWidth;
    } else {
        return 0;
    }
    if (index.column() == 0) {
        width += view.rootIsDecorated() ? view.indentation() : 0;
        for (QModelIndex group = index.parent(); group.isValid(); group = group.parent())
            width += view.indentation();
    }
    return width + 2 * cellMargin;
}

QModelIndexList rowsInView(const QTreeView& view)
{

    QModelIndexList rows;

    QModelIndex row = view.indexAt({0, 0});
    for (row = row.siblingAtColumn(0); row.isValid(); row = view.indexBelow(row)) {
        if (view.visualRect(row).top() >= view.viewport()->height())
            break;
        rows.append(row);
    }
    return rows;
}

} // namespace tl
