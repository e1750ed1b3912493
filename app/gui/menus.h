#pragma once

#include <QObject>

class QAction;
class QMenu;
class QMenuBar;

namespace tl {

/// The window's actions and the menu bar that holds them. The theme entries work by themselves.
class Menus final : public QObject {
    Q_OBJECT

public:
    explicit Menus(QMenuBar* bar);

    void setRecentPaths(const QStringList& paths);

    QAction* open = nullptr;
    QAction* openFolder = nullptr;
    QAction* compare = nullptr;
    QAction* exportSelection = nullptr;
    QAction* closeTab = nullptr;
    QAction* quit = nullptr;
    QAction* filter = nullptr;

signals:
    void recentChosen(const QString& path);
    void recentCleared();

private:
    QMenu* m_recent = nullptr;
};

} // namespace tl
