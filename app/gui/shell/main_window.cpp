#include "app/gui/shell/main_window.h"

#include "app/gui/compare/compare_dialog.h"
#include "app/gui/compare/comparison_page.h"
#include "app/gui/file/file_page.h"
#include "app/gui/kit/file_dialogs.h"
#include "app/gui/kit/settings.h"
#include "app/gui/machines/remote_controller.h"
#include "app/gui/shell/menus.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"
#include "views/shell/start_page.h"

#include <QClipboard>
#include <QDropEvent>
#include <QGuiApplication>
#include <QMimeData>
#include <QStackedWidget>
#include <QTabWidget>
#include <QVBoxLayout>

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

MainWindow::MainWindow(const EngineOptions& options)
    : m_machines(options),
      m_menus(new Menus(menuBar())),
      m_startPage(new StartPage({m_menus->open, m_menus->openFolder, m_menus->openRemote, m_menus->compare})),
      m_tabs(new QTabWidget),
      m_stack(new QStackedWidget),
      m_statusBar(new StatusBar)
{
    setAcceptDrops(true);
    setStatusBar(m_statusBar);
    m_tabs->setTabsClosable(true);
    m_tabs->setMovable(true);
    m_stack->addWidget(m_startPage);
    m_stack->addWidget(m_tabs);
    auto* notices = new NoticeStack;
    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(notices);
    layout->addWidget(m_stack, 1);

    connect(&m_machines, &Machines::deviceChanged, this, &MainWindow::showCurrentPage);
    connect(&m_machines, &Machines::noticed, this,
            [notices](Tone tone, const QString& text, const QString& detail) { notices->post(tone, text, detail); });
    connect(m_tabs, &QTabWidget::currentChanged, this, &MainWindow::showCurrentPage);
    connect(m_tabs, &QTabWidget::tabCloseRequested, this, &MainWindow::closePage);
    connect(m_startPage, &StartPage::recentChosen, this, &MainWindow::openPath);
    connect(m_statusBar, &StatusBar::cancelRequested, this, [this] { currentPage()->cancel(); });
    connectActions();
    connectPageActions();
    m_machines.at({})->startDevice();
    showRecentPaths();
    showCurrentPage();
}

MainWindow::~MainWindow()
{
    m_tabs->disconnect(this); // It signals as its pages go.
}

void MainWindow::connectActions()
{
    const auto open = std::bind_front(&MainWindow::openPath, this);
    connect(m_menus->open, &QAction::triggered, this, [this, open] { dialogs::chooseFiles(this, open); });
    connect(m_menus->openFolder, &QAction::triggered, this, [this, open] { dialogs::chooseFolder(this, open); });
    connect(m_menus->openRemote, &QAction::triggered, this, [this] { chooseRemote({}); });
    connect(m_menus->compare, &QAction::triggered, this, &MainWindow::chooseComparison);

    connect(m_menus->closeTab, &QAction::triggered, this, [this] { closePage(m_tabs->currentIndex()); });
    connect(m_menus->quit, &QAction::triggered, this, &QWidget::close);
    connect(m_menus->shortcuts, &QAction::triggered, this, [this] { showShortcuts(this); });
    connect(m_menus->nextTab, &QAction::triggered, this,
            [this] { m_tabs->setCurrentIndex(m_tabs->currentIndex() + 1); });
    connect(m_menus->previousTab, &QAction::triggered, this,
            [this] { m_tabs->setCurrentIndex(std::max(0, m_tabs->currentIndex() - 1)); });
    connect(m_menus, &Menus::recentChosen, this, &MainWindow::openPath);
    connect(m_menus, &Menus::recentCleared, this, [this] {
        settings::clearRecentPaths();
        showRecentPaths();
    });
}

void MainWindow::connectPageActions()
{
    const auto onPage = [this](QAction* action, auto act) {
        connect(action, &QAction::triggered, this, [this, act] { std::invoke(act, *currentPage()); });
    };
    onPage(m_menus->filter, &Page::focusFilter);
    onPage(m_menus->exportSelection, &Page::chooseExport);
    onPage(m_menus->reload, &Page::reload);
    onPage(m_menus->savePlot, &Page::choosePlotTarget);
    onPage(m_menus->back, [](Page& page) { page.step(-1); });
    onPage(m_menus->forward, [](Page& page) { page.step(1); });
    onPage(m_menus->copyName,
           [](const Page& page) { QGuiApplication::clipboard()->setText(QString::fromStdString(page.currentName())); });
    onPage(m_menus->copyPython, [](const Page& page) { QGuiApplication::clipboard()->setText(page.pythonLine()); });
}

void MainWindow::openPaths(const QStringList& paths, const CompareOptions& options)
{
    if (paths.size() == 2)
        return addPage(
            new ComparisonPage(m_machines.placeOf(paths[0]), m_machines.placeOf(paths[1]), options, m_machines.at({})));
    for (const QString& path : paths)
        openPath(path);
}

Page* MainWindow::currentPage() const
{
    return static_cast<Page*>(m_tabs->currentWidget());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    event->setDropAction(Qt::CopyAction); // A move would tell the file manager to delete its file.
    event->setAccepted(!localPaths(*event->mimeData()).isEmpty());
}

void MainWindow::dropEvent(QDropEvent* event)
{
    openPaths(localPaths(*event->mimeData()));
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::closeEvent(QCloseEvent* /*event*/)
{
    settings::setLayout("window", saveGeometry());
}

void MainWindow::mouseReleaseEvent(QMouseEvent* event)
{
    if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton)
        (event->button() == Qt::BackButton ? m_menus->back : m_menus->forward)->trigger();
}

void MainWindow::openPath(const QString& path)
{
    const Place place = m_machines.placeOf(path);
    if (place.machine->isRemote() && place.path.isEmpty())
        chooseRemote(place.machine->host());
    else
        addPage(new FilePage(place));
}

void MainWindow::chooseRemote(const QString& host)
{
    const QWidget* dialog =
        dialogs::chooseRemotePath(this, m_machines, host, std::bind_front(&MainWindow::openPath, this));
    connect(dialog, &QObject::destroyed, &m_machines, &Machines::dropUnused);
}

void MainWindow::addPage(Page* page)
{
    page->setWatchesFiles(m_menus->watch->isChecked());
    connect(m_menus->watch, &QAction::toggled, page, &Page::setWatchesFiles);
    connect(page, &Page::windowTitleChanged, this,
            [this, page](const QString& title) { m_tabs->setTabText(m_tabs->indexOf(page), withoutMnemonics(title)); });
    connect(page, &Page::statusChanged, this, &MainWindow::showCurrentPage);
    connect(page, &Page::opened, this, [this](const QString& path) {
        if (m_remembersPaths)
            settings::addRecentPath(path);
        showRecentPaths();
    });
    m_tabs->setCurrentIndex(m_tabs->addTab(page, withoutMnemonics(page->windowTitle())));
}

void MainWindow::closePage(int index)
{
    QWidget* page = m_tabs->widget(index);
    m_tabs->removeTab(index);
    delete page;
    m_machines.dropUnused();
}

void MainWindow::chooseComparison()
{
    QStringList paths;
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        if (const auto* page = qobject_cast<FilePage*>(m_tabs->widget(tab)))
            paths.insert(page == currentPage() ? 0 : paths.size(), page->place().text());
    }
    auto* dialog = new CompareDialog(paths, m_machines, this);
    connect(dialog, &QObject::destroyed, &m_machines, &Machines::dropUnused);
    connect(dialog, &CompareDialog::chosen, this,
            [this](const QString& a, const QString& b, const CompareOptions& options) { openPaths({a, b}, options); });
    dialog->open();
}

void MainWindow::showRecentPaths()
{
    const QStringList paths = settings::recentPaths();
    m_menus->setRecentPaths(paths);
    m_startPage->setRecentPaths(paths);
}

void MainWindow::showCurrentPage()
{
    const Page* page = currentPage();

    m_stack->setCurrentIndex(page != nullptr ? 1 : 0);
    m_statusBar->setStatus(page != nullptr ? page->status() : Status());
    m_statusBar->setDevice(page != nullptr ? page->device() : m_machines.at({})->device());
    for (QAction* action : {m_menus->closeTab, m_menus->filter, m_menus->reload, m_menus->savePlot})
        action->setEnabled(page != nullptr);
    m_menus->copyName->setEnabled(page != nullptr && !page->currentName().empty());
    m_menus->copyPython->setEnabled(page != nullptr && !page->pythonLine().isEmpty());
    m_menus->back->setEnabled(page != nullptr && page->canStep(-1));
    m_menus->forward->setEnabled(page != nullptr && page->canStep(1));
    m_menus->exportSelection->setEnabled(page != nullptr && page->canExport());
    setWindowTitle(page != nullptr ? page->windowTitle() + " – Tensorloupe" : "Tensorloupe");
}

} // namespace tl
