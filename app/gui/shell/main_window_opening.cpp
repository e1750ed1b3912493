// Which kind of tab a path gets, when it is named or dropped.

#include "app/gui/compare/comparison_page.h"
#include "app/gui/file/file_page.h"
#include "app/gui/machines/remote_controller.h"
#include "app/gui/pinned/pinned_page.h"
#include "app/gui/run/run_page.h"
#include "app/gui/shell/main_window.h"

#include <QDropEvent>
#include <QMimeData>
#include <QTabWidget>

namespace tl {
namespace {

QStringList localPaths(const QMimeData& data)
{
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            paths.append(url.toLocalFile());
    }
    return paths;
}

} // namespace

void MainWindow::openPaths(const QStringList& paths, const CompareOptions& options, const QString& adapter,
                           const QString& results)
{
    if (paths.size() != 2 && adapter.isEmpty() && results.isEmpty()) {
        for (const QString& path : paths)
            openPath(path);
        return;
    }
    Place first = m_machines.placeOf(paths.front());
    first.adapter = adapter;
    const QString host = first.machine->spell({});
    first.results = results.startsWith(host) ? results.mid(host.size()) : results;
    if (paths.size() != 2)
        return openFile(first, adapter.isEmpty());
    Place second = m_machines.placeOf(paths.back());
    second.results = first.results;
    openComparison(first, second, options);
}

void MainWindow::openFile(const Place& place, bool yieldsToRun)
{
    auto* page = new FilePage(place, yieldsToRun);
    connect(page, &FilePage::timelineWanted, this, [this, page](const Place& folder) { openRun(folder, page); });
    connect(page, &FilePage::openingWanted, this, &MainWindow::openPath);
    addPage(page);
}

void MainWindow::openRun(const Place& folder, Page* replaced)
{
    auto* page = new RunPage(folder);
    connect(page, &RunPage::comparisonWanted, this,
            [this](const Place& before, const Place& after) { openComparison(before, after, {}); });
    connect(page, &RunPage::filesWanted, this, [this](const Place& place) { openFile(place, false); });
    Page* inFront = currentPage() == replaced ? page : currentPage();
    addPage(page, m_tabs->indexOf(replaced));
    m_tabs->removeTab(m_tabs->indexOf(replaced));
    m_tabs->setCurrentWidget(inFront);
    replaced->deleteLater(); // It is in the middle of its signal.
}

FilePage* MainWindow::pageForAdapter() const
{
    auto* page = qobject_cast<FilePage*>(currentPage());
    return page != nullptr && page->takesAdapter() ? page : nullptr;
}

ComparisonPage* MainWindow::openComparison(const Place& a, const Place& b, const CompareOptions& options)
{
    auto* page = new ComparisonPage(a, b, options, m_machines.at({}));
    connect(page, &ComparisonPage::choosingAgainWanted, this,
            [this, page](const QString& reason) { chooseAgain(page, reason); });
    addPage(page);
    return page;
}

void MainWindow::openPinned(const QStringList& paths, const QStringList& names)
{
    addPage(new PinnedPage({m_machines.placeOf(paths.front()), false, names.front().toStdString()},
                           {m_machines.placeOf(paths.back()), false, names.back().toStdString()}));
}

void MainWindow::openPath(const QString& path)
{
    const Place place = m_machines.placeOf(path);
    if (place.machine->isRemote() && place.path.isEmpty())
        chooseRemote(place.machine->host());
    else
        openFile(place, true);
}

void MainWindow::chooseRemote(const QString& host)
{
    const QWidget* dialog =
        dialogs::chooseRemotePath(this, m_machines, host, std::bind_front(&MainWindow::openPath, this));
    connect(dialog, &QObject::destroyed, &m_machines, &Machines::dropUnused);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    event->setDropAction(Qt::CopyAction); // A move would tell the file manager to delete its file.
    event->setAccepted(!localPaths(*event->mimeData()).isEmpty());
}

void MainWindow::dropEvent(QDropEvent* event)
{
    const QStringList paths = localPaths(*event->mimeData());
    if (FilePage* model = pageForAdapter(); model != nullptr && paths.size() == 1)
        model->takeDrop(paths.front());
    else
        openPaths(paths);
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace tl
