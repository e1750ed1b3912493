#include "views/kit/commands.h"

#include "views/kit/controls.h"
#include <QAction>
#include <QDialog>
#include <QMenu>
#include <QStandardItemModel>
#include <QTreeView>
#include <QVBoxLayout>
#include <map>

namespace tl {
namespace {

QString withoutMarks(QString text)
{
    return text.remove('&').remove("...");
}

QString topicOf(const QAction& action)
{
    if (const auto* menu = qobject_cast<const QMenu*>(action.parent()))
        return withoutMarks(menu->title());
    const auto* owner = qobject_cast<const QWidget*>(action.parent());
    return owner != nullptr ? owner->accessibleName() : QString();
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
    owner->setContextMenuPolicy(Qt::ActionsContextMenu);
    QObject::connect(action, &QAction::triggered, owner, run);
    return action;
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
        const QString topic = topicOf(*action);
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
    list->setEditTriggers({});
    list->expandAll();
    fitColumns(list, {"", "Ctrl+Shift+PgDown"});
    (new QVBoxLayout(dialog))->addWidget(list);
    dialog->layout()->setContentsMargins({});
    dialog->resize(480, 680);
    dialog->show();
}

} // namespace tl
