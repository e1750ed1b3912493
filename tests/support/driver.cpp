#include "tests/support/driver.h"

#include "app/gui/page/page.h"
#include "views/kit/figure_grid.h"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QTabBar>
#include <QTest>
#include <QTreeView>

namespace tl::test {
namespace {

template <class Widget, class Matches>
Widget& findVisible(const QWidget& window, const QString& description, Matches matches)
{
    for (Widget* widget : window.findChildren<Widget*>()) {
        if (widget->isVisible() && matches(*widget))
            return *widget;
    }
    throw std::runtime_error("nothing visible is called " + description.toStdString());
}

QString bareText(QString text)
{
    return text.remove('&').remove("...");
}

} // namespace

EngineOptions usualEngine()
{
    return {.device = {DeviceChoice::Kind::Cpu},
            .programFolder = TL_PROGRAM_DIR,
            .prefersOwnProcess = qEnvironmentVariableIsSet("TL_SERVED_ENGINE")};
}

Driver::Driver(const Names& paths, const EngineOptions& options) : window(options)
{
    QStringList list;
    for (const std::string& path : paths)
        list.append(QString::fromStdString(path));
    window.resize(1500, 860);
    window.openPaths(list);
    window.show();
    window.activateWindow();
    if (!QTest::qWaitForWindowActive(&window))
        throw std::runtime_error("the window did not come up");
    waitUntilIdle();
}

QWidget& Driver::findWidget(const QString& name)
{
    return findVisible<QWidget>(window, name, [&](const QWidget& widget) { return widget.accessibleName() == name; });
}

void Driver::click(const QString& buttonText)
{
    const auto matches = [&](const QAbstractButton& button) {
        return bareText(button.text()) == buttonText && !button.inherits("QToolButton");
    };
    auto& button = findVisible<QAbstractButton>(window, buttonText, matches);
    QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
    waitUntilIdle();
}

void Driver::trigger(const QString& actionText)
{
    const QList<QAction*> actions = window.findChildren<QAction*>();
    const auto found = std::ranges::find_if(actions, [&](const QAction* action) {
        const auto* owner = qobject_cast<const QWidget*>(action->parent());
        while (owner != nullptr && owner->inherits("QMenu"))
            owner = owner->parentWidget();
        const bool isInReach = owner == nullptr || owner->isVisible();
        return bareText(action->text()) == actionText && action->isEnabled() && isInReach;
    });
    if (found == actions.end())
        throw std::runtime_error("no enabled action is called " + actionText.toStdString());
    (*found)->trigger();
    waitUntilIdle();
}

void Driver::type(const QString& field, const QString& text)
{
    auto& edit = find<QLineEdit>(field);
    edit.clear();
    QTest::keyClicks(&edit, text);
    press(field, Qt::Key_Return);
}

void Driver::press(const QString& widget, Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    QWidget& target = find(widget);
    target.activateWindow();
    target.setFocus();
    QApplication::processEvents();
    QTest::keyClick(&target, key, modifiers);
    waitUntilIdle();
}

void Driver::choose(const QString& comboBox, const QString& itemText)
{
    auto& box = find<QComboBox>(comboBox);
    const int item = box.findText(itemText, Qt::MatchStartsWith);
    if (item < 0)
        throw std::runtime_error("there is no choice " + itemText.toStdString());
    box.setCurrentIndex(item);
    emit box.activated(item);
    waitUntilIdle();
}

void Driver::showTab(const QString& title)
{
    int tab = 0;
    auto& bar = findVisible<QTabBar>(window, title, [&](const QTabBar& candidate) {
        for (tab = 0; tab < candidate.count(); ++tab) {
            if (candidate.isTabVisible(tab) && candidate.tabText(tab).startsWith(title))
                return true;
        }
        return false;
    });
    QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(tab).center());
    waitUntilIdle();
}

void Driver::select(const std::string& name)
{
    if (!window.currentPage()->select(name))
        throw std::runtime_error("cannot select " + name);
    waitUntilIdle();
}

void Driver::chooseFile(const std::string& path)
{
    auto& dialog = findVisible<QFileDialog>(window, "a file dialog", [](const QFileDialog&) { return true; });
    auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
    name->setText(QString::fromStdString(path));
    QTest::keyClick(name, Qt::Key_Return);
    waitUntilIdle();
}

QString Driver::selection()
{
    return find<QLabel>("Selection").text();
}

QString Driver::labels()
{
    QStringList texts;
    for (const QLabel* label : window.findChildren<QLabel*>()) {
        if (label->isVisible())
            texts.append(label->text());
    }
    return texts.join('\n');
}

QString Driver::figure(const QString& grid, const QString& label)
{
    return find<FigureGrid>(grid).valueOf(label);
}

Names Driver::rows(const QString& view, int column)
{
    const auto& tree = find<QTreeView>(view);
    Names texts;
    for (QModelIndex index = tree.model()->index(0, 0); index.isValid(); index = tree.indexBelow(index))
        texts.push_back(index.siblingAtColumn(column).data().toString().toStdString());
    return texts;
}

Names Driver::contextMenu(QWidget& widget, QPoint position)
{
    QTest::mouseClick(&widget, Qt::RightButton, {}, position);
    QContextMenuEvent event(QContextMenuEvent::Mouse, position, widget.mapToGlobal(position));
    QApplication::sendEvent(&widget, &event);
    waitUntilIdle();
    auto& menu = find<QMenu>("Context menu");
    Names texts;
    for (const QAction* action : menu.actions()) {
        if (!action->isSeparator() && action->isEnabled())
            texts.push_back(bareText(action->text()).toStdString());
    }
    menu.close();
    window.activateWindow();
    waitUntilIdle();
    return texts;
}

void dragMouse(QWidget& widget, QPointF from, QPointF to, Qt::KeyboardModifiers modifiers)
{
    QTest::mousePress(&widget, Qt::LeftButton, modifiers, from.toPoint());
    moveMouse(widget, (from + to) / 2, Qt::LeftButton);
    moveMouse(widget, to, Qt::LeftButton);
    QTest::mouseRelease(&widget, Qt::LeftButton, modifiers, to.toPoint());
    waitUntilIdle();
}

void moveMouse(QWidget& widget, QPointF position, Qt::MouseButtons buttons)
{
    QMouseEvent event(QEvent::MouseMove, position, widget.mapToGlobal(position), Qt::NoButton, buttons, {});
    QApplication::sendEvent(&widget, &event);
    waitUntilIdle();
}

void scrollWheel(QWidget& widget, QPointF position, int notches)
{
    QWheelEvent event(position, widget.mapToGlobal(position), {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&widget, &event);
    waitUntilIdle();
}

} // namespace tl::test
