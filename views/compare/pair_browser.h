#pragma once

#include <QWidget>

#include <optional>

class QLineEdit;
class QSortFilterProxyModel;
class QTreeView;

namespace tl {

class PairTableModel;

/// The sortable table of a comparison's pairs, with its filter. Rows are the model's, however they are sorted.
class PairBrowser final : public QWidget {
    Q_OBJECT

public:
    explicit PairBrowser(PairTableModel* model, QWidget* parent = nullptr);

    std::optional<int> currentRow() const;
    void select(int row);
    void focusFilter();
    /// Puts a control beside the filter.
    void addControl(QWidget* control);

signals:
    void currentChanged();

private:
    QSortFilterProxyModel* m_proxy;
    QLineEdit* m_filter;
    QTreeView* m_table = nullptr;
};

} // namespace tl
