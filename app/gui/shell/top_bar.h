#pragma once

class QWidget;

namespace tl {

class Menus;

/// The menu bar and the toolbar in one row, so that the toolbar costs the data no height.
QWidget* makeTopBar(const Menus& menus);

} // namespace tl
