#include "views/kit/commands.h"

#include "views/kit/column_fitter.h"
#include "views/kit/controls.h"
#include <QAction>
#include <QActionGroup>
#include <QDialog>
#include <QMenu>
#include <QRegularExpression>
#include <QSplitter>
#include <QStandardItemModel>
#include <QTabWidget>
#include <QTreeView>
#include <QVBoxLayout>
#include <map>

namespace tl {
namespace {

constexpr const char* subjectListProperty = "isSubjectList";

QString withoutMarks(QString text)
{
    static const QRegularExpression mnemonic("&(.)");
    return text.replace(mnemonic, "\\1").remove("...");
}

/// The widget itself, or the one whose menu holds the action.
QWidget* ownerOf(const QAction& action)
{
    auto* owner = qobject_cast<QWidget*>(action.parent());
    while (qobject_cast<QMenu*>(owner) != nullptr)
        owner = owner->parentWidget();
    return owner;
}

/// Null unless the widget is the page of a tab.
QTabWidget* tabsHolding(const QWidget& page)
{
    const QWidget* stack = page.parentWidget();
    auto* tabs = qobject_cast<QTabWidget*>(stack != nullptr ? stack->parentWidget() : nullptr);
    return tabs != nullptr && tabs->indexOf(&page) >= 0 ? tabs : nullptr;
}

bool showsInSomeTab(const QWidget* widget)
{
    for (; widget != nullptr; widget = widget->parentWidget()) {
        const QTabWidget* tabs = tabsHolding(*widget);
        if (tabs != nullptr ? !tabs->isTabEnabled(tabs->indexOf(widget)) : widget->isHidden())
            return false;
    }
    return true;
}

bool isOffered(const QAction& action)
{
    return action.isVisible() && action.shortcutContext() != Qt::WidgetShortcut &&
           !action.property(keyOnlyProperty).toBool();
}

void collectCommands(const QList<QAction*>& actions, QList<QAction*>& commands)
{
    for (QAction* action : actions) {
        if (!action->isEnabled() || !isOffered(*action))
            continue;
        if (const QMenu* menu = action->menu())
            collectCommands(menu->actions(), commands);
        else if (!action->isSeparator() && !action->text().isEmpty() && !commands.contains(action))
            commands.append(action);
    }
}

} // namespace

QAction* addCommand(QWidget* owner, const QString& text, const QList<QKeySequence>& keys,
                    const std::function<void()>& run, Qt::ShortcutContext context)
{
    auto* action = new QAction(text, owner);
    action->setShortcuts(keys);
    action->setShortcutContext(context);
    action->setShortcutVisibleInContextMenu(true);
    owner->addAction(action);

    QObject::connect(action, &QAction::triggered, owner, run);
    return action;
}

void confineKeys(QWidget* widget)
{
    for (QAction* action : widget->findChildren<QAction*>()) {
        if (action->shortcutContext() == Qt::WindowShortcut)
            action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    }
}

QActionGroup* addChoices(QMenu* menu, const QStringList& texts)
{
    auto* choices = new QActionGroup(menu);
    for (const QString& text : texts) {
        QAction* action = choices->addAction(menu->addAction(text));
        action->setCheckable(true);
        action->setChecked(text == texts.front());
    }
    return choices;
}

int chosenIndex(const QActionGroup& choices)
{
    return static_cast<int>(choices.actions().indexOf(choices.checkedAction()));
}

QString nameOfCommand(const QAction& action)
{
    return withoutMarks(action.text());
}

QString topicOfCommand(const QAction& action)
{
    if (const auto* menu = qobject_cast<const QMenu*>(action.parent()))
        return withoutMarks(menu->title());
    const QWidget* owner = ownerOf(action);
    return owner != nullptr ? owner->accessibleName() : QString();
}

QList<QAction*> commandsInReach(const QWidget& menuBar, const QWidget* page)
{
    QList<QAction*> commands;
    collectCommands(menuBar.actions(), commands);
    if (page == nullptr)
        return commands;

    QList<const QWidget*> widgets = page->findChildren<const QWidget*>();
    widgets.prepend(page);
    widgets.removeIf([](const QWidget* widget) {
        return widget->isWindow() || widget->inherits("QLineEdit") || widget->inherits("QToolButton") ||
               !showsInSomeTab(widget);
    });
    // Of two views with the same command, it is that of the one in sight.
    std::ranges::stable_partition(widgets, &QWidget::isVisible);
    for (const QWidget* widget : widgets)
        collectCommands(widget->actions(), commands);
    QSet<QString> seen;
    QList<QAction*> distinct;
    for (QAction* command : commands) {
        if (!seen.contains(command->text()))
            distinct.append(command);
        seen.insert(command->text());
    }
    return distinct;
}

void runCommand(QAction& action)
{
    for (QWidget* widget = ownerOf(action); widget != nullptr; widget = widget->parentWidget()) {
        if (QTabWidget* tabs = tabsHolding(*widget))
            tabs->setCurrentWidget(widget);
    }
    action.trigger();
}

QList<QList<QAction*>> commandsAround(const QWidget& widget)
{
    QList<QList<QAction*>> groups;
    for (const QWidget* part = &widget; part != nullptr; part = part->parentWidget()) {
        std::ranges::copy_if(part->actions(), std::back_inserter(groups.emplace_back()),
                             [](const QAction* action) { return isOffered(*action); });
        if (tabsHolding(*part) != nullptr || qobject_cast<const QSplitter*>(part->parent()) != nullptr)
            break;
    }
    return groups;
}

void markAsSubjectList(QWidget* list)
{
    list->setProperty(subjectListProperty, true);
}

bool isSubjectList(const QWidget& widget)
{
    return widget.property(subjectListProperty).toBool();
}

void showShortcuts(QWidget* window)
{
    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Keyboard shortcuts"));
    auto* model = new QStandardItemModel(0, 2, dialog);
    std::map<QString, QStandardItem*> topics;
    QStringList listed;
    for (const QAction* action : window->findChildren<QAction*>()) {
        const QString topic = topicOfCommand(*action);
        if (action->shortcut().isEmpty() || topic.isEmpty() || listed.contains(topic + action->text()))
            continue;
        listed.append(topic + action->text());
        QStandardItem*& heading = topics[topic];
        if (heading == nullptr) {
            heading = new QStandardItem(topic);
            QFont font = dialog->font();
            font.setWeight(QFont::DemiBold);
            heading->setFont(font);
            model->appendRow(heading);
        }
        heading->appendRow({new QStandardItem(withoutMarks(action->text())),
                            new QStandardItem(action->shortcut().toString(QKeySequence::NativeText))});
    }
    QTreeView* list = makeItemView(dialog->windowTitle(), model);
    list->setHeaderHidden(true);

    list->expandAll();
    new ColumnFitter(list);
    (new QVBoxLayout(dialog))->addWidget(list);
    dialog->layout()->setContentsMargins({});
    dialog->resize(480, 680);
    dialog->show();
}

} // namespace tl
