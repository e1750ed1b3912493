#pragma once

#include "views/kit/theme.h"

#include <QStringList>
#include <optional>

/// What is kept between runs. A missing or damaged value reads as its default.
namespace tl::settings {

/// Absolute paths, each with its host if it has one, newest first.
QStringList recentPaths();
void addRecentPath(const QString& path);
void clearRecentPaths();

/// What starts the engine of a host in place of ssh. Empty if nothing does.
QString launchCommand(const QString& host);
void setLaunchCommand(const QString& host, const QString& command);

/// In the order of `ThemeChoice`.
QStringList themeNames();
ThemeChoice theme();
void setTheme(ThemeChoice choice);

bool watchesFiles();
void setWatchesFiles(bool watches);

/// What a widget's `saveState` or `saveGeometry` gave; empty at first.
QByteArray layout(const QString& name);
void setLayout(const QString& name, const QByteArray& state);

/// Of the tensor tree, by position.
std::optional<QList<int>> hiddenColumns();
/// Without any, the tree shows the columns that fit.
void setHiddenColumns(const std::optional<QList<int>>& columns);

} // namespace tl::settings
