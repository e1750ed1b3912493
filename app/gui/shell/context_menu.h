#pragma once

#include <QList>

class QAction;
class QPoint;
class QWidget;

namespace tl {

class Menus;

/// What a right click offers on a widget that is part of a plot or of a list of tensors, in groups. Empty elsewhere.
QList<QList<QAction*>> contextCommands(const QWidget* clicked, const Menus& menus);
QList<QList<QAction*>> tabCommands(const Menus& menus);

/// Returns at once.
void showContextMenu(QWidget* parent, const QList<QList<QAction*>>& groups, const QPoint& screenPosition);

} // namespace tl
