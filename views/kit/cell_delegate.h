#pragma once

#include <QStyledItemDelegate>

class QTreeView;

namespace tl {

/// Draws tones, badges, sparklines and bars as the roles of a cell ask.
class CellDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

/// The width at which the cell shows whole, with the indentation of a tree. 0 if it is empty.
int widthOfCell(const QTreeView& view, const QModelIndex& index);
QModelIndexList rowsInView(const QTreeView& view);

} // namespace tl
