#include "app/gui/shell/main_window.h"

#include "app/gui/compare/compare_dialog.h"
#include "app/gui/compare/comparison_page.h"
#include "app/gui/file/file_page.h"
#include "app/gui/kit/file_dialogs.h"
#include "app/gui/kit/settings.h"
#include "app/gui/pinned/pin_controller.h"
#include "app/gui/pinned/pinned_page.h"
#include "app/gui/shell/context_menu.h"
#include "app/gui/shell/menus.h"
#include "app/gui/shell/search_controller.h"
#include "app/gui/shell/start_entries.h"
#include "app/gui/shell/top_bar.h"
#include "views/kit/commands.h"
#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QDir>
#include <QMenuBar>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QVBoxLayout>

namespace tl {
namespace {

QStringList samplePathsBeside(const std::string& programFolder)
{
    const QString folder = QDir::cleanPath(QFile::decodeName(programFolder.c_str()) + "/../share/tensorloupe/samples");
    return {folder + "/reference.safetensors", folder + "/port.safetensors"};
}

QStringList pathsOf(const Page& page)
{
    QStringList paths;
    for (const Place& place : page.places())
        paths.append(place.text());
    return paths;
}

} // namespace

MainWindow::MainWindow(const EngineOptions& options)
    : m_machines(options),
      m_menus(new Menus(new QMenuBar)),
      m_tabs(new QTabWidget),
      m_stack(new QStackedWidget),
      m_statusBar(new StatusBar),
      m_notices(new NoticeStack),
      m_samplePaths(samplePathsBeside(options.programFolder))
{
    setMenuWidget(makeTopBar(*m_menus));
    m_menus->openSample->setEnabled(
        std::ranges::all_of(m_samplePaths, [](const QString& path) { return QFile::exists(path); }));
    m_startPage =
        new StartPage({m_menus->open, m_menus->openFolder, m_menus->openRemote, m_menus->compare}, m_menus->openSample);
    setAcceptDrops(true);
    setStatusBar(m_statusBar);
    m_tabs->setTabsClosable(true);
    m_tabs->setMovable(true);
    m_tabs->setElideMode(Qt::ElideMiddle);
    m_tabs->tabBar()->setProperty("role", "pages");
    m_tabs->tabBar()->setAccessibleName(tr("Open tabs"));
    m_stack->addWidget(m_startPage);
    m_stack->addWidget(m_tabs);

    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_notices);
    layout->addWidget(m_stack, 1);

    connect(&m_machines, &Machines::deviceChanged, this, &MainWindow::showCurrentPage);
    connect(&m_machines, &Machines::noticed, this,
            [this](Tone tone, const QString& text, const QString& detail) { m_notices->post(tone, text, detail); });
    connect(m_tabs, &QTabWidget::currentChanged, this, &MainWindow::showCurrentPage);
    connect(m_tabs, &QTabWidget::tabCloseRequested, this, &MainWindow::closePage);
    connect(m_startPage, &StartPage::pathChosen, this, &MainWindow::openPath);
    connect(m_startPage, &StartPage::shownAgain, this, &MainWindow::listCachedModels);
    connect(qApp, &QApplication::focusChanged, this, [this](QWidget* /*before*/, QWidget* focused) {
        if (focused != nullptr && focused->window() == this)
            focused->installEventFilter(this);
    });
    connect(m_statusBar, &StatusBar::cancelRequested, this, [this] { currentPage()->cancel(); });
    connectActions();
    connectPageActions();
    m_machines.at({})->startDevice();
    showRecentPaths();
    listCachedModels();
    showCurrentPage();
}

MainWindow::~MainWindow()
{
    m_tabs->disconnect(this); // It signals as its pages go.
    qApp->disconnect(this);
}

void MainWindow::connectActions()
{
    const auto open = std::bind_front(&MainWindow::openPath, this);
    connect(m_menus->open, &QAction::triggered, this, [this, open] { dialogs::chooseFiles(this, open); });
    connect(m_menus->openFolder, &QAction::triggered, this, [this, open] { dialogs::chooseFolder(this, open); });
    connect(m_menus->openRemote, &QAction::triggered, this, [this] { chooseRemote({}); });
    connect(m_menus->compare, &QAction::triggered, this, &MainWindow::chooseComparison);

    connect(m_menus->openSample, &QAction::triggered, this, [this] { openPaths(m_samplePaths); });

    connect(m_menus->search, &QAction::triggered, this, &MainWindow::search);
    connect(m_menus->closeOtherTabs, &QAction::triggered, this, &MainWindow::closeOtherPages);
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
    auto* pins = new PinController(m_notices);
    connect(pins, &PinController::pinned, this,
            [this](const TensorAddress& a, const TensorAddress& b) { addPage(new PinnedPage(a, b)); });
    onPage(m_menus->pin, [pins](const Page& page) { pins->pin(page.pointedTensors()); });
    connect(m_menus->mergeAdapter, &QAction::triggered, this, [this] {
        FilePage* model = pageForAdapter();
        dialogs::chooseFile(model, tr("Choose the adapter's file"), std::bind_front(&FilePage::mergeAdapter, model));
    });
    onPage(m_menus->takeResults, &Page::chooseResults);
    onPage(m_menus->filter, &Page::focusFilter);
    onPage(m_menus->exportSelection, &Page::chooseExport);
    onPage(m_menus->reload, &Page::requestReload);
    onPage(m_menus->savePlot, &Page::choosePlotTarget);
    onPage(m_menus->back, [](Page& page) { page.step(-1); });
    onPage(m_menus->forward, [](Page& page) { page.step(1); });
    onPage(m_menus->copyName,
           [](const Page& page) { QGuiApplication::clipboard()->setText(QString::fromStdString(page.currentName())); });
    onPage(m_menus->copyPath,
           [](const Page& page) { QGuiApplication::clipboard()->setText(pathsOf(page).join('\n')); });
    onPage(m_menus->copyPython, [](const Page& page) { QGuiApplication::clipboard()->setText(page.pythonLine()); });
}

Page* MainWindow::currentPage() const
{
    return static_cast<Page*>(m_tabs->currentWidget());
}

void MainWindow::contextMenuEvent(QContextMenuEvent* event)
{
    const bool isByMouse = event->reason() == QContextMenuEvent::Mouse;
    const QWidget* target = isByMouse ? childAt(event->pos()) : focusWidget();
    const QTabBar* bar = m_tabs->tabBar();
    if (target != bar)
        return showContextMenu(this, contextCommands(target, *m_menus), event->globalPos());
    if (const int tab = bar->tabAt(bar->mapFromGlobal(event->globalPos())); isByMouse && tab >= 0)
        m_tabs->setCurrentIndex(tab);
    showContextMenu(this, tabCommands(*m_menus), event->globalPos());
}

bool MainWindow::eventFilter(QObject* /*watched*/, QEvent* event)
{
    // On X11 a field would take Ctrl+E, Ctrl+D and Ctrl+K as the keys of Emacs.
    return event->type() == QEvent::ShortcutOverride &&
           m_menus->claims(static_cast<QKeyEvent*>(event)->keyCombination());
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

void MainWindow::addPage(Page* page, int position)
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
    const int tab = m_tabs->insertTab(position, page, withoutMnemonics(page->windowTitle()));
    m_tabs->setTabToolTip(tab, plainToolTip(pathsOf(*page).join('\n')));
    for (const QTabBar::ButtonPosition side : {QTabBar::LeftSide, QTabBar::RightSide}) {
        if (QWidget* close = m_tabs->tabBar()->tabButton(tab, side))
            close->setAccessibleName(tr("Close the tab"));
    }
    m_tabs->setCurrentIndex(tab);
}

void MainWindow::closePage(int index)
{
    QWidget* page = m_tabs->widget(index);
    m_tabs->removeTab(index);
    delete page;
    m_machines.dropUnused();
}

void MainWindow::closeOtherPages()
{
    const Page* kept = currentPage();
    for (int tab = m_tabs->count() - 1; tab >= 0; --tab) {
        if (m_tabs->widget(tab) != kept)
            closePage(tab);
    }
    showCurrentPage();
}

void MainWindow::chooseComparison()
{
    QStringList paths;
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        if (const auto* page = qobject_cast<FilePage*>(m_tabs->widget(tab)))
            paths.insert(page == currentPage() ? 0 : paths.size(), page->place().text());
    }
    openCompareDialog(paths);
}

CompareDialog* MainWindow::openCompareDialog(const QStringList& paths)
{
    auto* dialog = new CompareDialog(paths, m_machines, this);
    connect(dialog, &QObject::destroyed, &m_machines, &Machines::dropUnused);
    connect(dialog, &CompareDialog::chosen, this,
            [this](const QString& a, const QString& b, const CompareOptions& options) {
                const ComparisonPage* page = openComparison(m_machines.placeOf(a), m_machines.placeOf(b), options);
                connect(page, &ComparisonPage::groupRefused, page, &ComparisonPage::choosingAgainWanted);
            });
    dialog->open();
    return dialog;
}

void MainWindow::chooseAgain(ComparisonPage* page, const QString& reason)
{
    openCompareDialog(pathsOf(*page))->showRefusal(page->options(), reason);
    m_tabs->removeTab(m_tabs->indexOf(page));
    page->deleteLater(); // It is in the middle of its signal.
}

void MainWindow::search()
{
    Searched searched{.open = std::bind_front(&MainWindow::openPath, this)};
    for (QAction* command : commandsInReach(m_menus->bar(), currentPage())) {
        if (command != m_menus->search)
            searched.entries.push_back(resultFor(command));
    }
    for (const StartEntry& model : m_cachedModels)
        searched.entries.push_back({model.name, tr("Hugging Face cache"), std::bind_front(searched.open, model.path)});
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        const QPointer page = static_cast<Page*>(m_tabs->widget(tab));
        const auto select = [this, page](const std::string& name) {
            if (!page)
                return;
            m_tabs->setCurrentWidget(page);
            page->setFocus();
            page->select(name);
        };
        searched.tabs.insert(page == currentPage() ? searched.tabs.begin() : searched.tabs.end(),
                             {page->windowTitle(), page->names(), select});
    }
    new SearchController(std::move(searched), centralWidget());
}

void MainWindow::listCachedModels()
{
    const auto show = [this](const QList<StartEntry>& models) {
        m_cachedModels = models;
        m_startPage->setCachedModels(models);
    };
    m_cacheJob.start([](const Call& call) { return cachedModelEntries(call.stop); }, show, [](const Error&) {});
}

void MainWindow::showRecentPaths()
{
    const QList<StartEntry> entries = recentEntries();
    m_menus->setRecent(entries);
    m_startPage->setRecent(entries);
    m_recentJob.start([entries](const Call&) { return withSizes(entries); },
                      std::bind_front(&StartPage::setRecent, m_startPage), [](const Error&) {});
}

void MainWindow::showCurrentPage()
{
    const Page* page = currentPage();

    m_stack->setCurrentIndex(page != nullptr ? 1 : 0);
    m_statusBar->setStatus(page != nullptr ? page->status() : Status());
    m_statusBar->setDevice(page != nullptr ? page->device() : m_machines.at({})->device());
    for (QAction* action : {m_menus->closeTab, m_menus->filter, m_menus->reload, m_menus->savePlot, m_menus->copyPath})
        action->setEnabled(page != nullptr);
    m_menus->copyName->setEnabled(page != nullptr && !page->currentName().empty());
    m_menus->copyPython->setEnabled(page != nullptr && !page->pythonLine().isEmpty());
    m_menus->closeOtherTabs->setEnabled(m_tabs->count() > 1);
    m_menus->pin->setEnabled(page != nullptr && !page->pointedTensors().empty());
    m_menus->mergeAdapter->setEnabled(pageForAdapter() != nullptr);
    m_menus->takeResults->setEnabled(page != nullptr && page->canTakeResults());
    m_menus->back->setEnabled(page != nullptr && page->canStep(-1));
    m_menus->forward->setEnabled(page != nullptr && page->canStep(1));
    m_menus->exportSelection->setEnabled(page != nullptr && page->canExport());
    setWindowTitle(page != nullptr ? page->windowTitle() + " – Tensorloupe" : "Tensorloupe");
}

} // namespace tl
