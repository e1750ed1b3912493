#pragma once

#include <QKeySequence>
#include <QList>
#include <QString>
#include <functional>

class QAction;
class QActionGroup;
class QMenu;
class QWidget;

/// Every command is one `QAction`, which belongs to the widget or the menu that it is about. The toolbar, the context
/// menus, the search box and the list of shortcuts all show these.
namespace tl {

/// Its keys work wherever the focus is while the widget shows. With `Qt::WidgetShortcut` it is only a key for the
/// focused widget, such as an arrow, and no menu offers it.
QAction* addCommand(QWidget* owner, const QString& text, const QList<QKeySequence>& keys,
                    const std::function<void()>& run, Qt::ShortcutContext context = Qt::WindowShortcut);
/// Set on any other action that only makes sense as a key.
inline constexpr const char* keyOnlyProperty = "isKeyOnly";
/// Makes the keys under a widget work only while it has the focus, for a page that shows two of its kind.
void confineKeys(QWidget* widget);
/// Entries of which one is checked, at first the first.
QActionGroup* addChoices(QMenu* menu, const QStringList& texts);
int chosenIndex(const QActionGroup& choices);

/// Without the marks of a menu entry.
QString nameOfCommand(const QAction& action);
/// The menu or the widget that it belongs to.
QString topicOfCommand(const QAction& action);

/// Those of the menu bar, and of all that shows in `page` or is a click on a tab away. `page` may be null.
QList<QAction*> commandsInReach(const QWidget& menuBar, const QWidget* page);
/// First shows the tab that it is about.
void runCommand(QAction& action);
/// A group for a widget and for each widget around it, up to its tab or pane.
QList<QList<QAction*>> commandsAround(const QWidget& widget);

/// Marks a list whose current row is what the window's commands are about, so that its context menu offers them.
void markAsSubjectList(QWidget* list);
bool isSubjectList(const QWidget& widget);

/// Opens a list of every action under `window` that has a key.
void showShortcuts(QWidget* window);

} // namespace tl
