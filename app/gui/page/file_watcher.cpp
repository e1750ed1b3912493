#include "app/gui/page/file_watcher.h"

#include <QFileInfo>

namespace tl {

FileWatcher::FileWatcher()
{
    m_quietTimer.setSingleShot(true);
    m_quietTimer.setInterval(std::chrono::milliseconds(400));
    connect(&m_quietTimer, &QTimer::timeout, this, &FileWatcher::changed);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, [this](const QString& path) {
        m_watcher.removePath(path);
        watchMissing();
        m_quietTimer.start();
    });
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this](const QString& folder) {
        if (watchMissing() || m_paths.contains(folder))
            m_quietTimer.start();
    });
}

void FileWatcher::watch(const QStringList& paths)
{
    // The system allows each user only so many watches.
    constexpr qsizetype mostPaths = 512;
    QStringList absolute;
    for (const QString& path : paths.mid(0, mostPaths))
        absolute.append(QFileInfo(path).absoluteFilePath());
    absolute.removeDuplicates();
    if (std::exchange(m_paths, absolute) == absolute)
        return;
    m_quietTimer.stop();
    if (const QStringList watched = m_watcher.files() + m_watcher.directories(); !watched.isEmpty())
        m_watcher.removePaths(watched);
    watchMissing();
    for (const QString& path : m_paths)
        m_watcher.addPath(QFileInfo(path).path());
}

bool FileWatcher::watchMissing()
{
    const QStringList watched = m_watcher.files() + m_watcher.directories();
    bool hasAdded = false;
    for (const QString& path : m_paths)
        hasAdded |= !watched.contains(path) && m_watcher.addPath(path);
    return hasAdded;
}

} // namespace tl
