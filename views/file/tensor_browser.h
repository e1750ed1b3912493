#pragma once

#include "model/tensor/checkpoint.h"

#include <QWidget>

class QLineEdit;
class QPushButton;
class QStackedWidget;
class QTreeView;

namespace tl {

class MessageView;
class TensorTreeModel;

/// The tree of tensors with its filter. The current row and the open groups survive filtering.
class TensorBrowser final : public QWidget {
    Q_OBJECT

public:
    explicit TensorBrowser(TensorTreeModel* model, QWidget* parent = nullptr);

    /// What the user has set up, by name, so that it outlives a reload.
    struct State {
        QString filter;
        bool isFlat = false;
        std::string current;
        std::vector<std::string> openGroups;
        QByteArray columns;
    };
    State state() const;
    void restore(const State& state);

    /// The positions of the columns that do not show.
    QList<int> hiddenColumns() const;
    void setHiddenColumns(const QList<int>& columns);

    QModelIndex current() const;
    /// Lifts the filter if that hides it. False if there is no such tensor or group.
    bool select(std::string_view path);
    void selectFirstTensor();
    /// Those in the selected rows and groups, or all that are shown if none is selected.
    TensorList selectedTensors() const;
    void focusFilter();

signals:
    void currentChanged();
    /// The filter or the flat switch has changed which rows there are.
    void rowsChanged();
    void columnsChosen();

private:
    void setUpTree();
    void showColumnMenu(const QPoint& position);
    void makeCurrent(const QModelIndex& index);
    void restoreView();
    void openFirstGroups(const QModelIndex& parent, std::uint64_t budget);

    TensorTreeModel* m_model;
    QLineEdit* m_filter;
    QPushButton* m_flat;
    QTreeView* m_tree;
    MessageView* m_empty;
    QStackedWidget* m_stack;
    std::uint32_t m_currentNode = 0;
    /// The groups that are open while nothing is filtered.
    std::set<std::uint32_t> m_openGroups;
};

} // namespace tl
