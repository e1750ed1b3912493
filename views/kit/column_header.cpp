#include "views/kit/column_header.h"

#include "views/kit/theme.h"

#include <QPainter>

namespace tl {
namespace {

constexpr QMargins titleMargins(6, 7, 6, 4);

} // namespace

ColumnHeader::ColumnHeader(QWidget* parent) : QHeaderView(Qt::Horizontal, parent)
{
    setAccessibleName(tr("Column titles"));
    setSectionsMovable(true);
    setMinimumSectionSize(titleMargins.left() + titleMargins.right());
    setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
}

void ColumnHeader::paintSection(QPainter* painter, const QRect& area, int column) const
{
    painter->fillRect(area, theme().surface);
    painter->fillRect(area.left(), area.bottom(), area.width(), 1, theme().border);

    const bool isSorted = isSortIndicatorShown() && sortIndicatorSection() == column;
    const QVariant alignment = model()->headerData(column, Qt::Horizontal, Qt::TextAlignmentRole);
    const QRect room = area.marginsRemoved(titleMargins);
    const QString title = model()->headerData(column, Qt::Horizontal).toString();
    QRect drawn;
    painter->setFont(font());
    painter->setPen(isSorted ? theme().text : theme().muted);
    painter->drawText(room, alignment.isValid() ? alignment.toInt() : static_cast<int>(defaultAlignment()),
                      fontMetrics().elidedText(title, Qt::ElideRight, room.width()), &drawn);
    if (!isSorted)
        return;

    const double rise = sortIndicatorOrder() == Qt::AscendingOrder ? 1.5 : -1.5;
    const QPointF centre(drawn.center().x(), area.top() + 4);
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(QPen(theme().muted, 1.2));
    painter->drawPolyline(
        QPolygonF({centre + QPointF(-3, rise), centre - QPointF(0, rise), centre + QPointF(3, rise)}));
}

QSize ColumnHeader::sectionSizeFromContents(int column) const
{
    const QString title = model()->headerData(column, Qt::Horizontal).toString();
    return QSize(fontMetrics().horizontalAdvance(title) + 2, fontMetrics().height()).grownBy(titleMargins);
}

} // namespace tl
