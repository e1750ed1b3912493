#pragma once

#include "model/tensor/checkpoint.h"
#include "views/kit/column_fitter.h"

#include <QWidget>

class QLineEdit;
class QPushButton;
class QStackedWidget;
class QTreeView;

namespace tl {

class MessageView;
class TensorTreeModel;

/// The tree of tensors with its filter. The open groups survive filtering. While the filter hides the current row,
/// the first match stands in for it.
class TensorBrowser final : public QWidget {
    Q_OBJECT

public:
    /// What the user has set up, by name, so that it outlives a reload.
    struct State {
        QString filter;
        bool isFlat = false;
        std::string current;
        std::vector<std::string> openGroups;
        QByteArray columns;
        ColumnFitter::Choices columnChoices;
        int sortColumn = 0;
        Qt::SortOrder sortOrder = Qt::AscendingOrder;

        /// The slow part of restoring it, which may be done ahead, off the GUI thread.
        void applyTo(TensorTreeModel& model) const;
    };
    /// Without a state, the first tensor is selected.
    TensorBrowser(TensorTreeModel* model, const std::optional<State>& state, QWidget* parent = nullptr);

    State state() const;

    ColumnFitter& columns() const { return *m_columns; }

    QModelIndex current() const;
    /// Lifts the filter if that hides it. False if there is no such tensor or group.
    bool select(std::string_view path);
    /// Those in the selected rows and groups, or all that are shown if none has been chosen since the filter was typed.
    TensorList selectedTensors() const;
    /// The tensors of the selected rows themselves, if there are just two, and otherwise that of the current row.
    TensorList pointedTensors() const;
    void focusFilter();

signals:
    void currentChanged();
    void selectionChanged();
    /// The filter or the flat switch has changed which rows there are.
    void rowsChanged();

private:
    void setUpTree(const std::optional<State>& state);
    void restore(const State& state);
    void selectFirstTensor();
    void expandCurrentGroup();
    void makeCurrent(const QModelIndex& index);
    void restoreView();
    void adoptCurrent();
    void openFirstGroups(const QModelIndex& parent, std::uint64_t budget);

    TensorTreeModel* m_model;
    QLineEdit* m_filter;
    QPushButton* m_flat;
    QTreeView* m_tree;
    ColumnFitter* m_columns = nullptr;
    MessageView* m_empty;
    QStackedWidget* m_stack;
    std::uint32_t m_currentNode = 0;
    std::uint32_t m_wantedNode = 0;
    bool m_isRestoring = false;
    bool m_isChosenSinceFiltering = true;
    /// The groups that are open while nothing is filtered.
    std::set<std::uint32_t> m_openGroups;
};

} // namespace tl
