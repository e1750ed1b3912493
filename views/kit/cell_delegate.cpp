#include "views/kit/cell_delegate.h"

#include "views/kit/roles.h"

#include <QCache>
#include <QCoreApplication>
#include <QPainter>
#include <QStaticText>
#include <QTreeView>

namespace tl {
namespace {

constexpr int cellMargin = 6;
constexpr int badgePadding = 5;
constexpr int sparklineWidth = 52;

QFont fontOfCell(const QWidget& view, const QModelIndex& index)
{
    const QVariant font = index.data(Qt::FontRole);
    return font.isValid() ? font.value<QFont>() : view.font();
}

/// Shaping is most of the time that a list takes to draw, and a scan draws the same rows again and again.
QStaticText shapedText(const QString& text, const QFont& font)
{
    constexpr int mostTexts = 4000;
    static QCache<std::pair<QString, QFont>, QStaticText> shaped(mostTexts);
    if (shaped.isEmpty())
        qAddPostRoutine([] { shaped.clear(); }); // Its fonts must go before the application does.
    if (const QStaticText* known = shaped.object({text, font}))
        return *known;
    QStaticText line(text);
    line.setTextFormat(Qt::PlainText);
    line.prepare({}, font);
    shaped.insert({text, font}, new QStaticText(line));
    return line;
}

void drawSparkline(QPainter& painter, const QRectF& area, const QByteArray& heights)
{
    const double width = area.width() / static_cast<double>(heights.size());
    const QColor color = theme().tint(theme().accent, 0.8F);
    for (int i = 0; i < heights.size(); ++i) {
        const double share = static_cast<unsigned char>(heights[i]) / 255.0;
        const double height = share == 0 ? 0 : std::max(share * area.height(), 1.0);
        const int left = qRound(area.left() + i * width);
        painter.fillRect(left, qRound(area.bottom() - height), qRound(area.left() + (i + 1) * width) - left,
                         qRound(height), color);
    }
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
    if (option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver)) {
        QStyleOptionViewItem background = option;
        background.state &= ~QStyle::State_HasFocus;
        option.widget->style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &background, painter, option.widget);
    }

    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    QRect area = option.rect.adjusted(cellMargin, 3, -cellMargin, -3);
    if (const QByteArray heights = index.data(SparklineRole).toByteArray(); !heights.isEmpty())
        drawSparkline(*painter, area, heights);
    if (const double share = index.data(BarRole).toDouble(); share > 0)
        drawPill(*painter, QRectF(area.left(), area.top(), share * area.width(), area.height()),
                 translucent(theme().accent, 0.22F));

    if (const QString text = index.data().toString(); !text.isEmpty()) {
        const QFont font = fontOfCell(*option.widget, index);
        const QColor color = theme().colorOf(static_cast<Tone>(index.data(ToneRole).toInt()));
        QStaticText line = shapedText(text, font);
        if (index.data(BadgeRole).toBool()) {
            area.adjust(-2, 0, 4, 0);
            area.setWidth(std::min(area.width(), qCeil(line.size().width()) + 2 * badgePadding + 2));
            drawPill(*painter, area, translucent(color, 0.15F));
            area.adjust(badgePadding, 0, 1 - badgePadding, 0);
        }
        if (line.size().width() > area.width())
            line = shapedText(QFontMetrics(font).elidedText(text, option.textElideMode, area.width()), font);
        const bool isRight = (index.data(Qt::TextAlignmentRole).toInt() & Qt::AlignRight) != 0;
        painter->setFont(font);
        painter->setPen(color);
        painter->drawStaticText(area.left() + (isRight ? area.width() - qCeil(line.size().width()) : 0),
                                area.top() + qRound((area.height() - line.size().height()) / 2), line);
    }
    painter->restore();
}

int widthOfCell(const QTreeView& view, const QModelIndex& index)
{
    const QString text = index.data().toString();
    int width = 0;
    if (!text.isEmpty()) {
        width = qCeil(shapedText(text, fontOfCell(view, index)).size().width()) + 1 +
                (index.data(BadgeRole).toBool() ? badgePadding : 0);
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
