#pragma once

#include "app/gui/kit/history.h"
#include "app/gui/kit/job.h"
#include "app/gui/machines/engine_monitor.h"
#include "app/gui/machines/place.h"
#include "views/kit/theme.h"
#include "views/shell/status_bar.h"

#include <QPointer>
#include <QTimer>
#include <QWidget>

class QSplitter;
class QStackedWidget;

namespace tl {

class DetailsPane;
class MessageView;

class Notice;
class NoticeStack;

/// Reading more takes minutes, and the user may only want the names.
inline constexpr std::uint64_t largestUnaskedScan = std::uint64_t{64} << 30;

/// A tensor by what it takes to open it again.
struct TensorAddress {
    Place file;
    bool readsAllFiles = false;
    std::string name;
    Reading reading = usualReading;
};

/// The names that a page can select. It holds its own share of them, so another thread may read it.
struct NameList {
    std::size_t count = 0;
    std::function<std::string_view(std::size_t)> nameAt;
};

/// One tab: notices over a content that takes a while to open, and the long jobs that the status bar shows.
class Page : public QWidget {
    Q_OBJECT

public:
    const std::vector<Place>& places() const { return m_places; }
    Status status() const;
    /// Where the work is done, for the status bar.
    virtual QString device() const;
    /// Stops the job that the status names.
    void cancel();
    /// Why the page did not open.
    const std::optional<Error>& failure() const { return m_failure; }

    /// False if there is nothing of that name.
    virtual bool select(const std::string& /*name*/) { return false; }
    virtual NameList names() const { return {}; }
    /// What "Pin" takes: a tensor, the two that are selected, or the sides of a pair.
    virtual std::vector<TensorAddress> pointedTensors() const { return {}; }
    virtual void focusFilter() {}
    /// Does nothing while the page is still being made, since the files are about to be read anyway.
    void requestReload();
    /// Python that loads what is selected; empty if that is no tensor.
    virtual QString pythonLine() const = 0;

    /// Asks what to export and where.
    virtual void chooseExport() {}
    virtual bool canExport() const { return false; }

    /// Asks for the results of divided work, and reloads the page with them.
    void chooseResults();
    /// Not where the values would have to come from two machines.
    virtual bool canTakeResults() const;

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
    /// Absolute, and with its host if it has one.
    void opened(const QString& path);

protected:
    /// One place, or the two sides of a comparison.
    explicit Page(std::vector<Place> opened);

    bool isConnected() const;
    bool hasContent() const;
    void swapPlaces() { std::swap(m_places.front(), m_places.back()); }

    virtual QString summary() const = 0;
    /// Reads the files again, and keeps what the user was looking at.
    virtual void reload() = 0;
    /// Called several times a second while a watched job runs.
    virtual void poll() {}
    /// As `reload`, but it may keep what it has of a file that has not changed.
    virtual void catchUp() { reload(); }
    /// The content stays although the files are to be read again, so it must no longer vouch for them.
    virtual void withdrawAllClear() = 0;
    /// From `withdrawAllClear` until the next `announce`. Work that ends meanwhile gives no all-clear either.
    bool isOutOfDate() const { return m_isOutOfDate; }

    /// Shows a job that has just started in the status bar. The newest comes first.
    void watch(Job& job, const QString& activity, std::function<void()> onCancelled);
    /// Watches the job that opens the page.
    void watchOpening(Job& job, const QString& activity = tr("Opening"));
    void failToOpen(const Error& error);
    /// Says what stands between the user and the content, with a button to go on: in place of the content, or above it
    /// if there is some.
    void offerInstead(Tone tone, const QString& text, const QString& detail, const QString& actionLabel,
                      const std::function<void()>& action);

    /// `prepare` runs off the GUI thread. The files land on `machine`, whose engine it is. `advice` is shown once they
    /// are there.
    void startExport(const Machine& machine, EnginePtr engine, std::function<PreparedExportPtr(const Call&)> prepare,
                     const QString& advice = {});
    /// `save` runs off the GUI thread, and writes the file at the path that it is given. A notice says how that went,
    /// and
    /// `failure` is its title if it went wrong.
    void startSaving(const QString& path, const QString& failure,
                     std::function<void(const std::string&, const Call&)> save);
    bool isExporting() const { return m_exportJob.isRunning(); }
    /// Makes the second pane, as a child of `splitter`, and returns it if it has views to choose from. It is called
    /// once, before the first `reload`.
    virtual DetailsPane* makeDetails(QSplitter* splitter) = 0;
    /// Makes whatever else can be made ahead. It is called once, between `makeDetails` and the first `reload`.
    virtual void finishWidgets(QWidget* /*browserParent*/) {}
    /// Fills the first pane, in place of any that is there.
    void showBrowser(QWidget* browser, int percent);
    void noteSelection(const std::string& name);
    /// Posts the warnings, the damage and the unread parts of what has just been read, watches its files, and tells the
    /// window. There is a file for each place.
    void announce(const std::vector<ServedFile>& files);
    /// Offers to open the files beside a folder's model, or to leave them out again.
    void postFolderScope(const std::vector<ServedFile>& files);
    /// Says what has been made of the stored tensors, and offers the other way: for quantized weights, the pieces of
    /// ranks, and an adapter.
    void postReadingSwitches(const std::vector<ServedFile>& files);
    /// Reloads the page with this adapter merged into one place, or with none if the path is empty.
    void setAdapter(std::size_t place, const QString& path);
    /// For a request. Empty if there is none.
    std::string resultsFolder() const;
    /// Says how much was taken from it, and offers to read everything instead.
    void postResultsUse(const std::optional<ResultsUse>& use);
    void setResults(const QString& folder);
    /// The part of `announce` that watches the files and their engines.
    void watchFiles(const std::vector<ServedFile>& files);
    NoticeStack& notices() const { return *m_notices; }

    /// Whether the files beside a folder's model are opened too.
    bool readsAllFiles() const { return m_readsAllFiles; }
    /// Without the adapter, which belongs to a place.
    const Reading& reading() const { return m_reading; }
    /// Reloads the page.
    void setReadsAllFiles(bool readsAll);
    /// Replaces the text of the notice that offers to open the files beside a model, or posts a new one if it has gone.
    void reportOnFilesBeside(Tone tone, const QString& text, const QString& detail);

private:
    struct Watched {
        Job* job;
        QString activity;
        std::function<void()> onCancelled;
    };

    const Watched* currentJob() const;

    void markOutOfDate();
    void switchWeights();
    void switchPieces();
    void postWeightsSwitch(const std::vector<ServedFile>& files);
    void postPiecesSwitch(const std::vector<ServedFile>& files);
    void postAdapterSwitch(const std::vector<ServedFile>& files);
    void watchForRepair(const Error& error);
    void postLoss(const QString& host, const QString& reason);

    /// Apart from the other notices, which would push them out. They qualify any all-clear that is in view.
    NoticeStack* m_losses;
    NoticeStack* m_notices;
    MessageView* m_message;
    QStackedWidget* m_stack;
    QSplitter* m_splitter;
    /// It stays when its content is replaced, so that the other pane is not laid out again.
    QStackedWidget* m_browserPane;
    DetailsPane* m_details = nullptr;
    History m_history;
    std::vector<Place> m_places;
    /// Two places on one machine share one, so that a loss is reported once.
    std::map<MachinePtr, EngineMonitor> m_monitors;
    QList<Watched> m_watched;
    QTimer m_pollTimer;
    Job m_exportJob;
    Job m_savingJob;
    std::optional<Error> m_failure;
    bool m_isMade = false;
    bool m_isOutOfDate = false;
    bool m_readsAllFiles = false;
    Reading m_reading = usualReading;
    QPointer<QAction> m_weightsCommand;
    QPointer<QAction> m_piecesCommand;
    QPointer<Notice> m_filesBesideNotice;
    QPointer<Notice> m_exportRefusal;
    QPointer<Notice> m_resultsNotice;
};

} // namespace tl
