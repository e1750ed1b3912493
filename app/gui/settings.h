#pragma once

#include "views/theme.h"

#include <QStringList>

/// What is kept between runs. A missing or damaged value reads as its default.
namespace tl::settings {

/// Absolute paths, newest first.
QStringList recentPaths();
void addRecentPath(const QString& path);
void clearRecentPaths();

/// In the order of `ThemeChoice`.
QStringList themeNames();
ThemeChoice theme();
void setTheme(ThemeChoice choice);

} // namespace tl::settings
