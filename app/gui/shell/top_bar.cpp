#include "app/gui/shell/top_bar.h"

#include "app/gui/shell/menus.h"
#include "views/kit/commands.h"
#include "views/kit/controls.h"

#include <QBoxLayout>
#include <QMenuBar>
#include <QPainter>
#include <QToolBar>
#include <QToolButton>

namespace tl {
namespace {

/// Qt shows that an icon is disabled by making it grey, which ours are already.
QIcon toolIcon(const QString& name)
{
    constexpr QSize sharpAtAnyScale(64, 64);
    QIcon icon = iconNamed(name);
    QPixmap faint(sharpAtAnyScale);
    faint.fill(Qt::transparent);
    QPainter painter(&faint);
    painter.setOpacity(0.35);
    icon.paint(&painter, faint.rect());
    painter.end();
    icon.addPixmap(faint, QIcon::Disabled);
    return icon;
}

/// Without a label, the button is its icon alone.
QToolButton* addTool(QToolBar* tools, QAction* action, const QString& icon, const QString& label = {})
{
    action->setIcon(toolIcon(icon));
    action->setIconVisibleInMenu(false);
    action->setIconText(label);
    action->setToolTip(
        QString("%1 (%2)").arg(action->toolTip(), action->shortcut().toString(QKeySequence::NativeText)));
    tools->addAction(action);
    auto* button = static_cast<QToolButton*>(tools->widgetForAction(action));
    button->setToolButtonStyle(label.isEmpty() ? Qt::ToolButtonIconOnly : Qt::ToolButtonTextBesideIcon);
    button->setAccessibleName(nameOfCommand(*action));
    return button;
}

} // namespace

QWidget* makeTopBar(const Menus& menus)
{
    auto* tools = new QToolBar;
    tools->setAccessibleName(Menus::tr("Toolbar"));
    tools->setIconSize({16, 16});
    tools->addSeparator();
    addTool(tools, menus.open, "open", Menus::tr("Open"));
    addTool(tools, menus.compare, "compare", Menus::tr("Compare"));
    addTool(tools, menus.pin, "pin", Menus::tr("Pin"));
    addTool(tools, menus.exportSelection, "export", Menus::tr("Export"));
    tools->addSeparator();
    addTool(tools, menus.back, "back");
    addTool(tools, menus.forward, "forward");
    addTool(tools, menus.reload, "reload");
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    tools->addWidget(gap);
    const QString key = menus.search->shortcut().toString(QKeySequence::NativeText);
    addTool(tools, menus.search, "search", nameOfCommand(*menus.search) + "    " + key)->setProperty("role", "search");

    auto* row = new QWidget;
    row->setProperty("role", "top");
    row->setAttribute(Qt::WA_StyledBackground);
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins(0, 2, 8, 3);
    layout->setSpacing(0);
    menus.bar().setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    layout->addWidget(&menus.bar());
    layout->addWidget(tools, 1);
    return row;
}

} // namespace tl
