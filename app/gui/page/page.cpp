#include "app/gui/page/page.h"

#include "app/gui/kit/file_dialogs.h"
#include "app/gui/kit/settings.h"
#include "app/gui/page/details_pane.h"
#include "io/documents/document_file.h"
#include "io/export/writer.h"
#include "model/core/display.h"
#include "views/kit/message_view.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"
#include "views/kit/plot_file.h"

#include <QDir>
#include <QRegularExpression>
#include <QSplitter>
#include <QStackedWidget>
#include <QVBoxLayout>

namespace tl {

Page::Page(const QString& title, const QStringList& paths)
    : m_notices(new NoticeStack),
      m_message(new MessageView),
      m_stack(new QStackedWidget),
      m_splitter(new QSplitter),
      m_paths(paths)
{
    setWindowTitle(title);
    m_stack->addWidget(m_message);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_notices);
    layout->addWidget(m_stack, 1);

    m_stack->addWidget(m_splitter);
    // Making this many widgets takes a turn of the event loop of its own, and is quickest once the page is in place.
    QTimer::singleShot(0, this, [this] {
        m_details = makeDetails(m_splitter);
        reload();
    });
    connect(&m_fileWatcher, &FileWatcher::changed, this, &Page::reload);
    m_pollTimer.setInterval(std::chrono::milliseconds(100));
    connect(&m_pollTimer, &QTimer::timeout, this, [this] {
        poll();
        if (currentJob() == nullptr)
            m_pollTimer.stop();
        emit statusChanged();
    });
}

Status Page::status() const
{
    const Watched* current = currentJob();
    return current != nullptr ? Status{summary(), current->activity, current->job->progress()} : Status{summary()};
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

void Page::watchOpening(Job& job)
{
    m_message->setMessage(tr("Opening…"));
    watch(job, tr("Opening"),
          [this] { m_message->setMessage(tr("Cancelled"), tr("Press F5 to try again, or close this tab.")); });
}

void Page::failToOpen(const Error& error)
{
    if (hasContent()) {
        m_notices->clear();
        m_notices->post(Tone::Warning, tr("Cannot reload; this is what was read before"), shown(error.what()),
                        tr("Try again"), [this] { reload(); });
        return emit statusChanged();
    }
    m_failure = error;
    const QString where =
        shown(error.file()) + (error.tensor().empty() ? QString() : tr(", tensor '%1'").arg(shown(error.tensor())));
    m_message->setMessage(tr("Cannot open %1").arg(displayName(shown(error.file()))),
                          shownSentence(error.cause()) + "\n\n" + where, Tone::Bad);
    emit statusChanged();
}

bool Page::hasContent() const
{
    return m_stack->currentWidget() == m_splitter;
}

void Page::showBrowser(QWidget* browser, int percent)
{
    m_failure.reset();
    const bool takesFocus = !hasContent() || m_splitter->widget(0)->isAncestorOf(focusWidget());
    setFocusProxy(browser);
    if (hasContent()) {
        delete m_splitter->replaceWidget(0, browser);
    } else {
        const QString layoutName = QString(metaObject()->className()).section(':', -1);
        m_splitter->insertWidget(0, browser);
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

void Page::startExport(std::function<std::shared_ptr<io::Writer>()> prepare, std::shared_ptr<Reducer> reducer,
                       const QString& advice)
{
    m_exportJob.start(
        [prepare = std::move(prepare), reducer = std::move(reducer)](const std::stop_token& stop, Progress& progress) {
            std::shared_ptr<io::Writer> writer = prepare();
            std::vector<std::string> warnings = writer->writeAndCheck(*reducer, progress, stop);
            std::ranges::move(describeUnread(writer->plan().unread), std::back_inserter(warnings));
            return std::pair(writer, warnings);
        },
        [this, advice](const auto& result) {
            const auto& [writer, warnings] = result;
            const std::size_t others = writer->files().size() - 1;
            QStringList lines{shown(writer->plan().totals().describe()) + ". " + advice};
            for (const std::string& warning : warnings)
                lines.append(shownSentence(warning));
            m_notices->post(lines.size() == 1 ? Tone::Good : Tone::Warning,
                            tr("Exported to %1")
                                .arg(shown(writer->files().front().path +
                                           (others == 0 ? "" : " and " + counted(others, "more file")))),
                            firstFew(lines, mostWarningLines));
            emit statusChanged();
        },
        [this](const Error& error) { m_notices->post(Tone::Bad, tr("Nothing was exported"), shown(error.what())); });
    watch(m_exportJob, tr("Exporting"), [this] { m_notices->post(Tone::Plain, tr("The export was cancelled")); });
}

void Page::noteSelection(const std::string& name)
{
    m_history.visit(name);
    emit statusChanged();
}

bool Page::showView(const QString& name)
{
    return hasContent() && m_details->showView(name);
}

void Page::setWatchesFiles(bool watches)
{
    m_watchesFiles = watches;
    m_fileWatcher.watch(watches ? m_paths : QStringList());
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

void Page::announce(const std::vector<CheckpointPtr>& checkpoints)
{
    m_notices->clear();
    m_paths.resize(std::ssize(checkpoints));
    for (const CheckpointPtr& checkpoint : checkpoints) {
        if (&checkpoint == &checkpoints.front() || checkpoint != checkpoints.front())
            postReports(*checkpoint);
        for (const std::string& file : checkpoint->files)
            m_paths.append(QFile::decodeName(file.c_str()));
    }
    postFolderScope(checkpoints);
    setWatchesFiles(m_watchesFiles);
}

void Page::setFolderScope(io::FolderScope scope)
{
    m_folderScope = scope;
    reload();
}

void Page::postFolderScope(const std::vector<CheckpointPtr>& checkpoints)
{
    if (m_folderScope == io::FolderScope::AllFiles) {
        m_notices->post(Tone::Plain, tr("The files beside the model are shown too, each under its own name"), {},
                        tr("Show the model alone"), [this] { setFolderScope(io::FolderScope::Model); });
        return;
    }
    std::set<std::string> names;
    for (const CheckpointPtr& checkpoint : checkpoints) {
        for (const Unread& entry : checkpoint->unread) {
            if (!entry.withholdsAllClear())
                names.insert(entry.name);
        }
    }
    if (names.empty())
        return;
    constexpr std::size_t mostNamed = 6;
    m_filesBesideNotice =
        m_notices->post(Tone::Plain, tr("Only the model is shown"),
                        tr("Left out: %1").arg(shown(displayNames(std::vector(names.begin(), names.end()), mostNamed))),
                        tr("Open all files"), [this] { setFolderScope(io::FolderScope::AllFiles); });
}

void Page::reportOnFilesBeside(Tone tone, const QString& text, const QString& detail)
{
    if (m_filesBesideNotice && !m_filesBesideNotice->isHidden())
        m_filesBesideNotice->setMessage(tone, text, detail);
    else
        m_notices->post(tone, text, detail, tr("Open all files"),
                        [this] { setFolderScope(io::FolderScope::AllFiles); });
}

void Page::postReports(const Checkpoint& checkpoint)
{
    const QString path = QFile::decodeName(checkpoint.path.c_str());
    QStringList damage;
    for (const Error& error : checkpoint.damage)
        damage.append(error.file() == checkpoint.path ? shownSentence(error.cause()) : shown(error.what()));
    if (const auto lost = std::ranges::count(checkpoint.tensors, true, &Tensor::damaged); lost != 0)
        damage.prepend(tr("%1 cannot be read; the others are shown.")
                           .arg(shown(counted(static_cast<std::uint64_t>(lost), "tensor"))));
    if (!damage.isEmpty())
        m_notices->post(Tone::Bad, tr("%1 is damaged").arg(displayName(path)), firstFew(damage));

    QStringList lines;
    for (const Unread& entry : checkpoint.unread) {
        if (entry.withholdsAllClear())
            lines.append(tr("Not read: %1").arg(shown(entry.text())));
    }
    const QString title = lines.isEmpty() ? tr("%1 opened with warnings") : tr("Not all of %1 could be read");
    for (const std::string& warning : checkpoint.warnings)
        lines.append(checkpoint.files.size() > 1 ? shown(warning) : shownSentence(warning));
    if (!lines.isEmpty())
        m_notices->post(Tone::Warning, title.arg(displayName(path)), firstFew(lines));
    emit opened(path);
}

const Page::Watched* Page::currentJob() const
{
    const auto found = std::ranges::find_if(m_watched, [](const Watched& watched) { return watched.job->isRunning(); });
    return found == m_watched.end() ? nullptr : &*found;
}

QString displayName(const QString& path)
{
    return shown(QDir(QDir(path).absolutePath()).dirName().toStdString());
}

} // namespace tl
