#pragma once

#include "app/gui/shell/main_window.h"
#include "app/gui/shell/screenshot.h"
#include "tests/support/tensors.h"

class QAbstractItemView;
class QAction;

namespace tl::test {

/// On the CPU. With TL_SERVED_ENGINE set, it is `tensorloupe-cli serve` in a process of its own.
EngineOptions usualEngine();

/// Uses the real window as a person would, finding its parts by what a screen reader calls them.
class Driver {
public:
    explicit Driver(const Names& paths = {}, const EngineOptions& options = usualEngine());

    /// The visible widget with this accessible name. Throws if there is none.
    template <class Widget = QWidget>
    Widget& find(const QString& name)
    {
        return dynamic_cast<Widget&>(findWidget(name));
    }

    void click(const QString& buttonText);
    /// A menu entry or any other action, by its text without `&` and dots.
    void trigger(const QString& actionText);
    /// Replaces the text of a field and presses Return.
    void type(const QString& field, const QString& text);
    void press(const QString& widget, Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void choose(const QString& comboBox, const QString& itemText);
    void showTab(const QString& title);
    void select(const std::string& name);
    /// Answers the file dialog that is open.
    void chooseFile(const std::string& path);

    /// The text of every visible label.
    QString labels();
    /// The name of what is selected.
    QString selection();
    QString figure(const QString& grid, const QString& label);
    /// The text of a column in each row that is not folded away.
    Names rows(const QString& view, int column = 0);

    /// Right-clicks, and gives the enabled entries of the menu that comes up.
    Names contextMenu(QWidget& widget, QPoint position);

    MainWindow window;

private:
    QWidget& findWidget(const QString& name);
};

/// Sends a move, which the offscreen platform does not make by itself.
void moveMouse(QWidget& widget, QPointF position, Qt::MouseButtons buttons = {});
void dragMouse(QWidget& widget, QPointF from, QPointF to, Qt::KeyboardModifiers modifiers = {});
void scrollWheel(QWidget& widget, QPointF position, int notches);

} // namespace tl::test
