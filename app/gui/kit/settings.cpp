#include "app/gui/kit/settings.h"

#include <QSettings>
#include <QUrl>

namespace tl::settings {
namespace {

constexpr const char* recentKey = "recentPaths";
constexpr const char* themeKey = "theme";
constexpr const char* watchKey = "watchFiles";
constexpr const char* columnsKey = "hiddenColumns";
constexpr qsizetype mostRecentPaths = 8;

QSettings store()
{
    return QSettings(QSettings::IniFormat, QSettings::UserScope, "tensorloupe", "tensorloupe");
}

QString launchKey(const QString& host)
{
    return "launchCommands/" + QUrl::toPercentEncoding(host);
}

} // namespace

QStringList recentPaths()
{
    return store().value(recentKey).toStringList().mid(0, mostRecentPaths);
}

void addRecentPath(const QString& path)
{
    QStringList paths = QStringList(path) + recentPaths();
    paths.removeDuplicates();
    store().setValue(recentKey, paths.mid(0, mostRecentPaths));
}

void clearRecentPaths()
{
    store().remove(recentKey);
}

QString launchCommand(const QString& host)
{
    // A comma in a file that was edited by hand makes a list.
    return store().value(launchKey(host)).toStringList().join(',');
}

void setLaunchCommand(const QString& host, const QString& command)
{
    if (command.isEmpty())
        store().remove(launchKey(host));
    else
        store().setValue(launchKey(host), command);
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

bool watchesFiles()
{
    return store().value(watchKey, true).toBool();
}

void setWatchesFiles(bool watches)
{
    store().setValue(watchKey, watches);
}

QByteArray layout(const QString& name)
{
    return store().value("layout/" + name).toByteArray();
}

void setLayout(const QString& name, const QByteArray& state)
{
    store().setValue("layout/" + name, state);
}

std::optional<QList<int>> hiddenColumns()
{
    if (!store().contains(columnsKey))
        return std::nullopt;
    QList<int> columns;
    for (const QString& column : store().value(columnsKey).toString().split(' ', Qt::SkipEmptyParts))
        columns.append(column.toInt());
    return columns;
}

void setHiddenColumns(const std::optional<QList<int>>& columns)
{
    if (!columns)
        return store().remove(columnsKey);
    QStringList words;
    for (const int column : *columns)
        words.append(QString::number(column));
    store().setValue(columnsKey, words.join(' '));
}

} // namespace tl::settings
