#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

namespace tl {

/// Says when some files have been rewritten, replaced or added to, and the writing has paused.
class FileWatcher final : public QObject {
    Q_OBJECT

public:
    FileWatcher();

    /// Files, and folders whose entries matter. An empty list stops the watching.
    void watch(const QStringList& paths);

signals:
    void changed();

private:
    /// A file that is replaced or deleted drops out of the watcher. True if one is back.
    bool watchMissing();

    QStringList m_paths;
    QFileSystemWatcher m_watcher;
    QTimer m_quietTimer;
};

} // namespace tl
