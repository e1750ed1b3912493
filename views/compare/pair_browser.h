#pragma once

#include <QWidget>

#include <optional>

class QLineEdit;
class QTreeView;

namespace tl {

class PairTableModel;

/// The sortable table of a comparison's pairs, with its filter. Positions are the model's, however it is sorted.
class PairBrowser final : public QWidget {
    Q_OBJECT

public:
    explicit PairBrowser(PairTableModel* model, QWidget* parent = nullptr);

    /// Nothing while the filter hides every row.
    std::optional<int> currentPosition() const { return m_position; }
    /// If the filter hides it, the first row is selected instead.
    void select(int position);
    /// Selects it, and clears the filter if that hides it.
    void reveal(int position);
    void focusFilter();
    /// Puts a control beside the filter.
    void addControl(QWidget* control);

signals:
    void currentChanged();

private:
    const PairTableModel* m_model;
    std::optional<int> m_position;
    QLineEdit* m_filter;
    QTreeView* m_table = nullptr;
};

} // namespace tl
