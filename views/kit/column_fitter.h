#pragma once

#include <QMap>
#include <QObject>
#include <QTimer>
#include <optional>

class QTreeView;

namespace tl {

struct ColumnPlan {
    static constexpr int everyColumn = -1;

    /// Takes the room that is left over.
    int stretching = 0;
    /// Hidden one by one, in this order, rather than cut any text short.
    QList<int> givingWay;
    /// Shown only once a row has text in them.
    QList<int> neededOnlyIfFilled;
    /// Shown only if the user asks.
    QList<int> hidden;
};

/// Keeps each column of a list as wide as the text in it. It measures only the rows that come into view, so the length
/// of the list does not matter, and a column never narrows while one scrolls.
class ColumnFitter final : public QObject {
    Q_OBJECT

public:
    /// What the user has set.
    struct Choices {
        /// Once there is such a choice, no column gives way; the list scrolls instead.
        std::optional<QList<int>> hidden;
        QMap<int, int> draggedWidths;
    };

    /// The view is from `makeItemView`, and comes to own the fitter.
    explicit ColumnFitter(QTreeView* view, ColumnPlan plan = {});

    const Choices& choices() const { return m_choices; }
    void setChoices(Choices choices);

    /// Makes a column the last that gives way, or one that does not.
    void letGiveWay(int column, bool givesWay);
    /// For a model that has changed too many cells to say which.
    void refreshCells();

signals:
    /// From the menu of the header, which a list has if any column may be hidden.
    void columnsChosen();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void fit();
    void measure();
    void shareRoom();
    QList<int> wantedColumns() const;
    int widthOf(const QList<int>& columns, int widest) const;
    void showMenu(const QPoint& position);

    QTreeView* m_view;
    ColumnPlan m_plan;
    Choices m_choices;
    /// By column, the widest cell so far.
    QList<int> m_cellWidths;
    QTimer m_timer;
    bool m_isFitting = false;
};

} // namespace tl
