#pragma once

#include "model/compare/comparison.h"
#include <QWidget>

class QLabel;
class QStandardItem;
class QStandardItemModel;
class QTreeView;

namespace tl {

/// A comparison's divergences, the gravest first, with those of one cause folded into a row. It hides itself unless
/// there are several.
class DivergenceList final : public QWidget {
    Q_OBJECT

public:
    explicit DivergenceList(QWidget* parent = nullptr);

    void setComparison(const Comparison& comparison);
    void setCurrentPair(std::size_t position);

signals:
    void pairChosen(int position);

private:
    /// To the next or the previous row that shows, and round at the ends.
    void step(bool isForward);
    void choose(const QModelIndex& index);

    QLabel* m_title;
    QStandardItemModel* m_model;
    QTreeView* m_list;
    std::map<std::size_t, QStandardItem*> m_items;
    bool m_followsTable = false;
};

} // namespace tl
