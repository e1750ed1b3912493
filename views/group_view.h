#pragma once

#include <QWidget>

class QLabel;
class QStandardItemModel;

namespace tl {

class FigureGrid;
class TensorTreeModel;

/// The pane for a group of tensors: what it adds up to, and which members and dtypes take the room.
class GroupView final : public QWidget {
    Q_OBJECT

public:
    explicit GroupView(QWidget* parent = nullptr);

    /// The invalid index stands for all that the model shows.
    void showGroup(const TensorTreeModel& model, const QModelIndex& group);

private:
    QLabel* m_name;
    FigureGrid* m_totals;
    FigureGrid* m_dtypes;
    QStandardItemModel* m_members;
};

} // namespace tl
