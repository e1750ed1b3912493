#include "app/gui/shell/start_entries.h"

#include "app/gui/kit/settings.h"
#include "app/gui/machines/place.h"
#include "io/open/extensions.h"
#include "model/core/display.h"
#include "views/kit/plain_text.h"

#include <QDir>

namespace tl {
namespace {

QString sizeOfLocalPath(const QString& path)
{
    const QFileInfo info(path);
    if (!info.exists())
        return StartPage::tr("missing");
    QStringList patterns;
    for (const std::string& extension : io::readableExtensions())
        patterns.append('*' + QString::fromStdString(extension));
    std::uint64_t bytes = 0;
    for (const QFileInfo& file : info.isDir() ? QDir(path).entryInfoList(patterns, QDir::Files) : QFileInfoList{info})
        bytes += file.size();
    return bytes == 0 ? QString() : shown(displayBytes(bytes));
}

} // namespace

QList<StartEntry> recentEntries()
{
    QList<StartEntry> entries;
    for (const QString& path : settings::recentPaths()) {
        // Each is absolute, after its host if it has one.
        const QString host = path.section('/', 0, 0);
        if (const auto snapshot = snapshotAt(path))
            entries.append(
                {path, shown(host.toStdString()) + displayName(path), '@' + shown(snapshot->commit).left(7)});
        else
            entries.append({path, displayName(path), shown(QFileInfo(path).path().toStdString())});
    }
    return entries;
}

QList<StartEntry> withSizes(QList<StartEntry> entries)
{
    for (StartEntry& entry : entries) {
        if (entry.path.startsWith('/'))
            entry.size = sizeOfLocalPath(entry.path);
    }
    return entries;
}

QList<StartEntry> cachedModelEntries(const std::stop_token& stop)
{
    QList<StartEntry> entries;
    for (const io::CachedModel& model : io::listCachedModels(stop))
        entries.append({QString::fromStdString(model.id), shown(model.id), {}, shown(displayBytes(model.bytes))});
    return entries;
}

} // namespace tl
