#include "app/gui/page/page.h"

#include "app/engine/remote_engine.h"
#include "app/engine/ssh_host.h"
#include "app/gui/kit/file_dialogs.h"
#include "app/gui/kit/settings.h"
#include "app/gui/page/details_pane.h"
#include "app/gui/page/reports.h"
#include "io/documents/document_file.h"
#include "views/kit/later.h"
#include "views/kit/message_view.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"
#include "views/kit/plot_file.h"

#include <QDir>
#include <QFile>
#include <QRegularExpression>
#include <QSplitter>
#include <QStackedWidget>
#include <QVBoxLayout>

namespace tl {
namespace {

QString lossTitle(const QString& host)
{
    return host.isEmpty() ? Page::tr("The engine has stopped") : Page::tr("The connection to %1 was lost").arg(host);
}

} // namespace

Page::Page(std::vector<Place> opened)
    : m_losses(new NoticeStack),
      m_notices(new NoticeStack),
      m_message(new MessageView),
      m_stack(new QStackedWidget),
      m_splitter(new QSplitter),
      m_browserPane(new QStackedWidget(m_splitter)),
      m_places(std::move(opened))
{
    assert(!m_places.empty() && m_places.size() <= 2);
    m_stack->addWidget(m_message);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_losses);
    layout->addWidget(m_notices);
    layout->addWidget(m_stack, 1);

    m_stack->addWidget(m_splitter);
    // Making this many widgets takes two turns of the event loop, and is quickest once the page is in place.
    inLaterTurn(this, [this] {
        m_details = makeDetails(m_splitter);
        inLaterTurn(this, [this] {
            finishWidgets(m_browserPane);
            m_isMade = true;
            reload();
        });
    });
    for (const Place& place : m_places)
        m_monitors.try_emplace(place.machine);
    for (const auto& [machine, monitor] : m_monitors) {
        connect(&monitor, &EngineMonitor::filesChanging, this, &Page::markOutOfDate);
        connect(&monitor, &EngineMonitor::filesChanged, this, &Page::catchUp);
        connect(&monitor, &EngineMonitor::engineLost, this, &Page::postLoss);
    }
    m_pollTimer.setInterval(std::chrono::milliseconds(100));
    connect(&m_pollTimer, &QTimer::timeout, this, [this] {
        poll();
        if (const Watched* current = currentJob())
            m_message->setDetail(shown(current->job->remark()));
        else
            m_pollTimer.stop();
        emit statusChanged();
    });
}

void Page::requestReload()
{
    if (m_isMade)
        reload();
}

Status Page::status() const
{
    const Watched* current = currentJob();
    const QString text = m_isOutOfDate ? tr("Out of date: %1").arg(summary()) : summary();
    return current != nullptr ? Status{text, current->activity, current->job->progress()} : Status{text};
}

QString Page::device() const
{
    return isConnected() ? m_places.front().machine->device() : tr("Not connected");
}

bool Page::isConnected() const
{
    return std::ranges::none_of(m_monitors, [](const auto& entry) { return entry.second.hasLostEngine(); });
}

void Page::cancel()
{
    if (const Watched* current = currentJob()) {
        current->job->cancel();
        current->onCancelled();
        emit statusChanged();
    }
}

void Page::watch(Job& job, const QString& activity, std::function<void()> onCancelled)
{
    m_watched.removeIf([&](const Watched& watched) { return watched.job == &job; });
    m_watched.prepend({&job, activity, std::move(onCancelled)});
    m_pollTimer.start();
    emit statusChanged();
}

void Page::watchOpening(Job& job, const QString& activity)
{
    QStringList hosts;
    for (const Place& place : m_places)
        hosts.append(place.machine->host());
    hosts.removeDuplicates();
    hosts.removeAll(QString());
    m_message->setMessage(hosts.isEmpty() ? tr("Opening…") : tr("Opening on %1…").arg(hosts.join(tr(" and "))));
    m_failure.reset();
    // Most reloads are over by then, and would only make the earlier answer flicker.
    QTimer::singleShot(std::chrono::milliseconds(200), this, [this, &job] {
        if (job.isRunning())
            markOutOfDate();
    });
    watch(job, activity, [this] {
        offerInstead(Tone::Plain, tr("Cancelled"), hasContent() ? tr("This is what was read before.") : QString(),
                     tr("Try again"), [this] { reload(); });
    });
}

void Page::failToOpen(const Error& error)
{
    const auto reloadAgain = [this] { reload(); };
    if (!hasContent())
        m_failure = error;
    watchForRepair(error);

    if (const auto* missing = dynamic_cast<const ProgramMissing*>(&error)) {
        const QString host = HostAndPath::parse(QString::fromStdString(missing->file())).host;
        offerInstead(Tone::Plain, tr("%1 needs Tensorloupe's command line").arg(host), shownSentence(error.cause()),
                     tr("Copy it there"), [this, host, program = missing->program] {
                         for (const Place& place : m_places) {
                             if (place.machine->host() == host)
                                 place.machine->allowCopying(program);
                         }
                         reload();
                     });
    } else if (hasContent()) {
        offerInstead(Tone::Warning, tr("Cannot reload; this is what was read before"), shown(error.what()),
                     tr("Try again"), reloadAgain);
    } else if (error.file().empty()) {
        offerInstead(Tone::Bad, tr("Cannot open %1").arg(windowTitle()), shownSentence(error.what()), tr("Try again"),
                     reloadAgain);
    } else {
        const QString where =
            shown(error.file()) + (error.tensor().empty() ? QString() : tr(", tensor '%1'").arg(shown(error.tensor())));
        offerInstead(Tone::Bad, tr("Cannot open %1").arg(displayName(shown(error.file()))),
                     shownSentence(error.cause()).remove("Cannot open: ") + "\n\n" + where, tr("Try again"),
                     reloadAgain);
    }
}

/// A file that is yet to be written opens once it is.
void Page::watchForRepair(const Error& error)
{
    for (auto& [machine, monitor] : m_monitors) {
        const bool isWatchedAlready = hasContent() && !monitor.hasLostEngine();
        const EnginePtr engine = machine->engine();
        if (isWatchedAlready || !engine || !engine->isAlive())
            continue;
        std::vector<std::string> paths;
        for (const Place& place : m_places) {
            if (place.machine == machine)
                paths.push_back(QFile::encodeName(place.path).toStdString());
        }
        // The fault may lie with a file beside the path, such as a shard.
        if (const std::string prefix = machine->spell({}).toStdString(); error.file().starts_with(prefix))
            paths.push_back(error.file().substr(prefix.size()));
        monitor.watch(machine, engine, std::move(paths));
    }
}

void Page::offerInstead(Tone tone, const QString& text, const QString& detail, const QString& actionLabel,
                        const std::function<void()>& action)
{
    m_losses->clear();
    m_notices->clear();
    if (hasContent()) {
        markOutOfDate();
        QString losses;
        for (const auto& [machine, monitor] : m_monitors) {
            if (monitor.hasLostEngine())
                losses += lossTitle(machine->host()) + ". ";
        }
        if (losses.isEmpty())
            m_notices->post(tone, text, detail, actionLabel, action);
        else
            m_losses->postLasting(tone, losses + text, detail, actionLabel, action);
    } else {
        if (!m_failure)
            m_failure = Error("it did not open, since the window is asking: " + text.toStdString());
        m_message->setMessage(text, detail, tone);
        m_message->offer(actionLabel, action);
    }
    emit statusChanged();
}

void Page::postLoss(const QString& host, const QString& reason)
{
    const QString caution =
        hasContent() ? tr(" What is in view is from before that, and the files may have changed since.") : QString();
    m_losses->postLasting(Tone::Bad, lossTitle(host), reason + caution, tr("Reconnect"), [this] { reload(); });
    emit statusChanged();
}

bool Page::hasContent() const
{
    return m_stack->currentWidget() == m_splitter;
}

void Page::markOutOfDate()
{
    if (!hasContent())
        return;
    m_isOutOfDate = true;
    withdrawAllClear();
    emit statusChanged();
}

void Page::showBrowser(QWidget* browser, int percent)
{
    m_failure.reset();
    drawInLaterTurn(m_splitter);
    const bool takesFocus = !hasContent() || m_browserPane->isAncestorOf(focusWidget());
    setFocusProxy(browser);
    if (hasContent())
        delete m_browserPane->currentWidget();
    m_browserPane->addWidget(browser);
    if (!hasContent()) {
        const QString layoutName = QString(metaObject()->className()).section(':', -1);
        m_splitter->setSizes({percent * 100, (100 - percent) * 100});
        m_splitter->restoreState(settings::layout(layoutName));
        m_splitter->setHandleWidth(1);
        m_splitter->setChildrenCollapsible(false);
        m_stack->setCurrentWidget(m_splitter);
        connect(m_splitter, &QSplitter::splitterMoved, this,
                [this, layoutName] { settings::setLayout(layoutName, m_splitter->saveState()); });
    }
    if (takesFocus && isVisible())
        setFocus();
}

void Page::startSaving(const QString& path, const QString& failure,
                       std::function<void(const std::string&, const Call&)> save)
{
    m_savingJob.start(
        [write = std::move(save), file = QFile::encodeName(path).toStdString()](const Call& call) {
            write(file, call);
            return file;
        },
        [this](const std::string& file) { notices().post(Tone::Good, tr("Saved %1").arg(shown(file))); },
        [this, failure](const Error& error) { notices().post(Tone::Bad, failure, shown(error.what())); });
}

void Page::startExport(const Machine& machine, EnginePtr engine, std::function<PreparedExportPtr(const Call&)> prepare,
                       const QString& advice)
{
    const bool isServed = dynamic_cast<const RemoteEngine*>(engine.get()) != nullptr;
    const auto write = [engine = std::move(engine), prepare = std::move(prepare)](const Call& call) {
        const PreparedExportPtr prepared = prepare(call);
        return std::pair(prepared, engine->ask(requests::RunExport{prepared}, call));
    };
    const QString prefix = machine.spell({});
    const auto report = [this, prefix, advice](const auto& result) {
        postExportReport(*m_notices, prefix, *result.first, result.second, advice);
        emit statusChanged();
    };
    // It would seem to speak of this export.
    delete m_exportRefusal;
    m_exportJob.start(write, report, [this, prefix](const Error& error) {
        const QString reason = shown(error.what()).remove(", or pass --force to replace it");
        if (isLoss(error))
            m_notices->post(Tone::Bad, tr("The export was cut off"),
                            tr("Its output is either whole or not there. Reconnect, and export again."));
        else
            m_exportRefusal =
                m_notices->post(Tone::Bad, tr("Nothing was exported"), error.file().empty() ? reason : prefix + reason);
        emit statusChanged();
    });
    watch(m_exportJob, tr("Exporting"), [this, isServed] {
        if (isServed)
            m_notices->post(Tone::Warning, tr("The export was told to stop"),
                            tr("It may have finished first. Its output is either whole or not there."));
        else
            m_notices->post(Tone::Plain, tr("The export was cancelled"));
    });
}

void Page::noteSelection(const std::string& name)
{
    m_history.visit(name);
    emit statusChanged();
}

bool Page::showView(const QString& name)
{
    return hasContent() && m_details != nullptr && m_details->showView(name);
}

void Page::setWatchesFiles(bool watches)
{
    for (auto& [machine, monitor] : m_monitors)
        monitor.setReportsChanges(watches);
}

void Page::choosePlotTarget()
{
    const QPointer plot = currentPlot(*this);
    if (!plot) {
        m_notices->post(Tone::Plain, tr("No plot is showing"), tr("Select a tensor, and try again."));
        return;
    }
    static const QRegularExpression unsafe("[^A-Za-z0-9_-]+");
    dialogs::chooseSaveTarget(this, tr("Save the plot"), shown(currentName()).left(120).replace(unsafe, "_"),
                              {tr("PNG image (*.png)"), tr("PDF document (*.pdf)")}, [this, plot](const QString& path) {
                                  try {
                                      if (plot)
                                          io::saveDocument(QFile::encodeName(path).toStdString(),
                                                           renderPlot(*plot, path).toStdString());
                                  } catch (const Error& error) {
                                      m_notices->post(Tone::Bad, tr("The plot was not saved"), shown(error.what()));
                                  }
                              });
}

void Page::announce(const std::vector<ServedFile>& files)
{
    assert(files.size() == m_places.size());
    m_isOutOfDate = false;
    m_losses->clear();
    m_notices->clear();
    for (std::size_t i = 0; i < files.size(); ++i) {
        const Checkpoint& checkpoint = *files[i].checkpoint;
        if (i == 0 || m_places[i] != m_places.front())
            postFileReports(*m_notices, m_places[i].machine->spell({}), checkpoint);
        emit opened(m_places[i].machine->spell(QDir(QFile::decodeName(checkpoint.path.c_str())).absolutePath()));
    }
    watchFiles(files);
}

void Page::watchFiles(const std::vector<ServedFile>& files)
{
    for (auto& [machine, monitor] : m_monitors) {
        EnginePtr engine;
        std::vector<std::string> paths;
        std::uint64_t stamp = 0;
        for (std::size_t i = 0; i < files.size(); ++i) {
            if (m_places[i].machine != machine)
                continue;
            engine = files[i].engine;
            std::ranges::copy(files[i].watchedPaths, std::back_inserter(paths));
            stamp += files[i].stamp;
        }
        monitor.watch(machine, engine, std::move(paths), stamp);
    }
}

const Page::Watched* Page::currentJob() const
{
    const auto found = std::ranges::find_if(m_watched, [](const Watched& watched) { return watched.job->isRunning(); });
    return found == m_watched.end() ? nullptr : &*found;
}

} // namespace tl
