#include "app/gui/settings.h"

#include <QDir>
#include <QSettings>

namespace tl::settings {
namespace {

constexpr const char* recentKey = "recentPaths";
constexpr const char* themeKey = "theme";
constexpr qsizetype mostRecentPaths = 8;

QSettings store()
{
    return QSettings(QSettings::IniFormat, QSettings::UserScope, "tensorloupe", "tensorloupe");
}

} // namespace

QStringList recentPaths()
{
    return store().value(recentKey).toStringList().mid(0, mostRecentPaths);
}

void addRecentPath(const QString& path)
{
    QStringList paths = QStringList(QDir(path).absolutePath()) + recentPaths();
    paths.removeDuplicates();
    store().setValue(recentKey, paths.mid(0, mostRecentPaths));
}

void clearRecentPaths()
{
    store().remove(recentKey);
}

QStringList themeNames()
{
    return {"system", "light", "dark"};
}

ThemeChoice theme()
{
    return static_cast<ThemeChoice>(std::max<qsizetype>(themeNames().indexOf(store().value(themeKey).toString()), 0));
}

void setTheme(ThemeChoice choice)
{
    store().setValue(themeKey, themeNames()[static_cast<int>(choice)]);
}

} // namespace tl::settings
