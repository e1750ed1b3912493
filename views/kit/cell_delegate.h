#pragma once

#include <QStyledItemDelegate>

namespace tl {

/// Draws tones, badges, sparklines and bars as the roles of a cell ask.
class CellDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace tl
