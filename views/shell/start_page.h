#pragma once

#include <QWidget>

class QAction;
class QLabel;
class QVBoxLayout;

namespace tl {

/// What the window shows while nothing is open.
class StartPage final : public QWidget {
    Q_OBJECT

public:
    /// Each action gets a button; the first is the main one.
    explicit StartPage(const QList<QAction*>& actions, QWidget* parent = nullptr);

    void setRecentPaths(const QStringList& paths);

signals:
    void recentChosen(const QString& path);

private:
    QLabel* m_recentTitle;
    QVBoxLayout* m_recent;
};

} // namespace tl
