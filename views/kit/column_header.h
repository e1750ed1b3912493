#pragma once

#include <QHeaderView>

namespace tl {

/// The titles over a list. It draws them itself, because the room that a style sheet leaves for the sort arrow differs
/// between versions of Qt.
class ColumnHeader final : public QHeaderView {
public:
    explicit ColumnHeader(QWidget* parent);

    /// Unlike `sectionSizeHint`, it knows the size of a hidden column too.
    QSize sectionSizeFromContents(int column) const override;

protected:
    void paintSection(QPainter* painter, const QRect& area, int column) const override;
};

} // namespace tl
