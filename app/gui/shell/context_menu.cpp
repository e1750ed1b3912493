#include "app/gui/shell/context_menu.h"

#include "app/gui/shell/menus.h"
#include "views/kit/commands.h"
#include "views/kit/plot_file.h"

#include <QMenu>

namespace tl {

QList<QList<QAction*>> contextCommands(const QWidget* clicked, const Menus& menus)
{
    using Groups = QList<QList<QAction*>>;
    for (const QWidget* widget = clicked; widget != nullptr; widget = widget->parentWidget()) {
        if (isPlot(*widget))
            return commandsAround(*widget) << Groups{{menus.savePlot}};
        if (isSubjectList(*widget))
            return Groups{{menus.pin, menus.exportSelection}, {menus.copyName, menus.copyPython}}
                   << commandsAround(*widget);
    }
    return {};
}

QList<QList<QAction*>> tabCommands(const Menus& menus)
{
    return {{menus.reload, menus.compare, menus.exportSelection, menus.copyPath},
            {menus.closeTab, menus.closeOtherTabs}};
}

void showContextMenu(QWidget* parent, const QList<QList<QAction*>>& groups, const QPoint& screenPosition)
{
    if (groups.isEmpty())
        return;
    auto* menu = new QMenu(parent);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->setAccessibleName(Menus::tr("Context menu"));
    for (const QList<QAction*>& group : groups) {
        menu->addSeparator();
        menu->addActions(group);
    }
    menu->popup(screenPosition);
}

} // namespace tl
