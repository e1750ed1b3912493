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
    QAction* openRemote = nullptr;
    QAction* compare = nullptr;
    QAction* exportSelection = nullptr;
    QAction* closeTab = nullptr;
    QAction* quit = nullptr;
    QAction* filter = nullptr;
    QAction* reload = nullptr;
    QAction* watch = nullptr;
    QAction* savePlot = nullptr;
    QAction* copyName = nullptr;
    QAction* copyPython = nullptr;
    QAction* back = nullptr;
    QAction* forward = nullptr;
    QAction* nextTab = nullptr;
    QAction* previousTab = nullptr;
    QAction* shortcuts = nullptr;

signals:
    void recentChosen(const QString& path);
    void recentCleared();

private:
    QMenu* m_recent = nullptr;
};

} // namespace tl
