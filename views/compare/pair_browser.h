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

    std::optional<int> currentPosition() const;
    void select(int position);
    void focusFilter();
    /// Puts a control beside the filter.
    void addControl(QWidget* control);

signals:
    void currentChanged();

private:
    const PairTableModel* m_model;
    QLineEdit* m_filter;
    QTreeView* m_table = nullptr;
};

} // namespace tl
