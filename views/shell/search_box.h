#pragma once

#include <QFrame>
#include <QPointer>
#include <functional>

class QLabel;
class QLineEdit;
class QStandardItemModel;
class QTreeView;

namespace tl {

struct SearchResult {
    QString text;
    /// A key, a menu or a tab.
    QString detail;
    std::function<void()> run;
};

/// A field with a list of results, which lies over its parent until one is chosen, Esc is pressed or the focus leaves.
/// Then it deletes itself.
class SearchBox final : public QFrame {
    Q_OBJECT

public:
    explicit SearchBox(QWidget* parent);

    /// For the query that was last signalled. `note` is shown under them.
    void showResults(std::vector<SearchResult> results, const QString& note);

signals:
    void queryChanged(const QString& query);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void choose(int row);
    void dismiss();

    QLineEdit* m_field;
    QStandardItemModel* m_rows;
    QTreeView* m_list;
    QLabel* m_note;
    std::vector<SearchResult> m_results;
    QPointer<QWidget> m_focusBefore;
    /// The results are of an earlier query.
    bool m_isWaiting = true;
    /// Return was pressed meanwhile.
    bool m_takesFirstResult = false;
};

} // namespace tl
