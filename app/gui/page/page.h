#pragma once

#include "app/gui/kit/history.h"
#include "app/gui/kit/job.h"
#include "app/gui/page/file_watcher.h"
#include "io/open/open.h"
#include "views/kit/theme.h"
#include "views/shell/status_bar.h"

#include <QPointer>
#include <QTimer>
#include <QWidget>

class QSplitter;
class QStackedWidget;

namespace tl {

namespace io {
class Writer;
}
class DetailsPane;
class MessageView;
class Reducer;
class Notice;
class NoticeStack;

/// One tab: notices over a content that takes a while to open, and the long jobs that the status bar shows.
class Page : public QWidget {
    Q_OBJECT

public:
    Status status() const;
    /// Stops the job that the status names.
    void cancel();
    /// Why the page did not open.
    const std::optional<Error>& failure() const { return m_failure; }

    /// False if there is nothing of that name.
    virtual bool select(const std::string& name) = 0;
    virtual void focusFilter() = 0;
    /// Reads the files again, and keeps what the user was looking at.
    virtual void reload() = 0;
    /// Python that loads what is selected; empty if that is no tensor.
    virtual QString pythonLine() const = 0;

    /// Asks what to export and where.
    virtual void chooseExport() = 0;
    virtual bool canExport() const = 0;

    /// By its name on the command line. False if there is no such view.
    bool showView(const QString& name);
    /// The name of what is selected.
    std::string currentName() const { return m_history.current(); }
    bool canStep(int direction) const { return m_history.canStep(direction); }
    /// Back or forward through what has been selected.
    void step(int direction) { select(m_history.step(direction)); }
    /// Whether the page reloads when its files change.
    void setWatchesFiles(bool watches);
    void choosePlotTarget();

signals:
    void statusChanged();
    void opened(const QString& path);

protected:
    Page(const QString& title, const QStringList& paths);

    virtual QString summary() const = 0;
    /// Called several times a second while a watched job runs.
    virtual void poll() {}

    /// Shows a job that has just started in the status bar. The newest comes first.
    void watch(Job& job, const QString& activity, std::function<void()> onCancelled);
    /// Watches the job that opens the page.
    void watchOpening(Job& job);
    void failToOpen(const Error& error);
    /// `prepare` runs off the GUI thread. `advice` is shown once the files are there.
    void startExport(std::function<std::shared_ptr<io::Writer>()> prepare, std::shared_ptr<Reducer> reducer,
                     const QString& advice = {});
    bool isExporting() const { return m_exportJob.isRunning(); }
    /// Makes the pane on the right, as a child of `splitter`. It is called once, before the first `reload`.
    virtual DetailsPane* makeDetails(QSplitter* splitter) = 0;
    /// Puts a pane on the left, in place of any that is there.
    void showBrowser(QWidget* browser, int percent);
    void noteSelection(const std::string& name);
    /// Posts the warnings, the damage and the unread parts of what has just been read, watches its files, and tells the
    /// window.
    void announce(const std::vector<CheckpointPtr>& checkpoints);
    NoticeStack& notices() const { return *m_notices; }

    io::FolderScope folderScope() const { return m_folderScope; }
    /// Reloads the page with that much of its folders.
    void setFolderScope(io::FolderScope scope);
    /// Replaces the text of the notice that offers to open the files beside a model, or posts a new one if it has gone.
    void reportOnFilesBeside(Tone tone, const QString& text, const QString& detail);

private:
    struct Watched {
        Job* job;
        QString activity;
        std::function<void()> onCancelled;
    };

    const Watched* currentJob() const;
    bool hasContent() const;
    void postReports(const Checkpoint& checkpoint);
    void postFolderScope(const std::vector<CheckpointPtr>& checkpoints);

    NoticeStack* m_notices;
    MessageView* m_message;
    QStackedWidget* m_stack;
    QSplitter* m_splitter;
    DetailsPane* m_details = nullptr;
    History m_history;
    /// Those that were opened, then the files within them.
    QStringList m_paths;
    bool m_watchesFiles = false;
    FileWatcher m_fileWatcher;
    QList<Watched> m_watched;
    QTimer m_pollTimer;
    Job m_exportJob;
    std::optional<Error> m_failure;
    io::FolderScope m_folderScope = io::FolderScope::Model;
    QPointer<Notice> m_filesBesideNotice;
};

/// The last part of a path, for a tab or a message.
QString displayName(const QString& path);

} // namespace tl
