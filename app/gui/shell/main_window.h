#pragma once

#include "app/gui/machines/machines.h"
#include "app/gui/machines/place.h"
#include "model/compare/options.h"
#include "views/shell/start_page.h"

#include <QMainWindow>

class QStackedWidget;
class QTabWidget;

namespace tl {

class CompareDialog;
class ComparisonPage;
class FilePage;
class Menus;

class NoticeStack;
class Page;

class StatusBar;

/// Connects the menus, the tabs and the status bar.
class MainWindow final : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(const EngineOptions& options);
    ~MainWindow() override;

    /// Two paths are compared. Any other number open in a tab each. Each may be `host:path`. `adapter` is merged into
    /// the first, and lies on its machine, as the folder of `results` does.
    void openPaths(const QStringList& paths, const CompareOptions& options = {}, const QString& adapter = {},
                   const QString& results = {});
    /// Two tensors side by side: of one path, or the first of one and the second of another.
    void openPinned(const QStringList& paths, const QStringList& names);
    Page* currentPage() const;
    /// Whether what is opened goes on the list of recent files.
    void setRemembersPaths(bool remembers) { m_remembersPaths = remembers; }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void connectActions();
    void connectPageActions();
    void openPath(const QString& path);
    void chooseRemote(const QString& host);
    void openFile(const Place& place, bool yieldsToRun);
    /// The timeline takes the place of the folder's own tab.
    void openRun(const Place& folder, Page* replaced);
    ComparisonPage* openComparison(const Place& a, const Place& b, const CompareOptions& options);
    /// The current tab, if it has a model that an adapter could be merged into.
    FilePage* pageForAdapter() const;
    void addPage(Page* page, int position = -1);
    void closePage(int index);
    void closeOtherPages();
    void chooseComparison();
    CompareDialog* openCompareDialog(const QStringList& paths);
    /// Closes the page, and asks again for what it was to compare.
    void chooseAgain(ComparisonPage* page, const QString& reason);

    void search();
    void listCachedModels();

    void showRecentPaths();
    void showCurrentPage();

    Machines m_machines;
    Menus* m_menus;
    StartPage* m_startPage = nullptr;
    QTabWidget* m_tabs;
    QStackedWidget* m_stack;
    StatusBar* m_statusBar;
    NoticeStack* m_notices;
    QStringList m_samplePaths;
    QList<StartEntry> m_cachedModels;

    Job m_recentJob{Priority::Background};
    Job m_cacheJob{Priority::Background};
    bool m_remembersPaths = true;
};

} // namespace tl
