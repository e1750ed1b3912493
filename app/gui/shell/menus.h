#pragma once

#include "views/shell/start_page.h"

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

    void setRecent(const QList<StartEntry>& entries);
    /// Whether a menu has a command with this key, and the key is one that no field should keep for itself.
    bool claims(QKeyCombination key) const;
    QMenuBar& bar() const { return *m_bar; }

    QAction* open = nullptr;
    QAction* openFolder = nullptr;
    QAction* openRemote = nullptr;
    QAction* openSample = nullptr;
    QAction* compare = nullptr;
    QAction* mergeAdapter = nullptr;
    QAction* takeResults = nullptr;
    QAction* pin = nullptr;
    QAction* exportSelection = nullptr;
    QAction* closeTab = nullptr;
    QAction* closeOtherTabs = nullptr;
    QAction* quit = nullptr;
    QAction* search = nullptr;
    QAction* filter = nullptr;
    QAction* reload = nullptr;
    QAction* watch = nullptr;
    QAction* savePlot = nullptr;
    QAction* copyName = nullptr;
    QAction* copyPython = nullptr;
    QAction* copyPath = nullptr;
    QAction* back = nullptr;
    QAction* forward = nullptr;
    QAction* nextTab = nullptr;
    QAction* previousTab = nullptr;
    QAction* shortcuts = nullptr;

signals:
    void recentChosen(const QString& path);
    void recentCleared();

private:
    QMenuBar* m_bar;
    QMenu* m_recent = nullptr;
};

} // namespace tl
