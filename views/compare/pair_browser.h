#pragma once

#include <QWidget>

#include <optional>

class QLineEdit;
class QTreeView;

namespace tl {

class ColumnFitter;
class PairTableModel;

/// The sortable table of a comparison's pairs, with its filter. Positions are the model's, however it is sorted.
class PairBrowser final : public QWidget {
    Q_OBJECT

public:
    explicit PairBrowser(PairTableModel* model, QWidget* parent = nullptr);

    /// Nothing while the filter hides every row.
    std::optional<int> currentPosition() const { return m_position; }
    /// Whether the current pair only stands in for one that the filter hides.
    bool showsStandIn() const { return m_position != m_wantedPosition; }
    /// While the filter hides it, the first row stands in for it.
    void select(int position);
    /// Selects it, and clears the filter if that hides it.
    void reveal(int position);
    /// Sorts a quantized model by its signal to noise, unless the user has chosen another order.
    void putWorstFirst(bool isQuantized);
    void focusFilter();
    /// Puts a control beside the filter.
    void addControl(QWidget* control);

signals:
    void currentChanged();

private:
    void choose(const QModelIndex& index);

    const PairTableModel* m_model;
    std::optional<int> m_position;
    int m_wantedPosition = 0;
    QLineEdit* m_filter;
    QTreeView* m_table = nullptr;
    ColumnFitter* m_columns = nullptr;
    bool m_isQuantized = false;
};

} // namespace tl
