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

    /// It stays while the filter hides its row.
    std::optional<int> currentPosition() const { return m_position; }
    void select(int position);
    /// Selects it, and clears the filter if that hides it.
    void reveal(int position);
    void focusFilter();
    /// Puts a control beside the filter.
    void addControl(QWidget* control);

signals:
    void currentChanged();

private:
    void showPosition();

    const PairTableModel* m_model;
    std::optional<int> m_position;
    QLineEdit* m_filter;
    QTreeView* m_table = nullptr;
};

} // namespace tl
