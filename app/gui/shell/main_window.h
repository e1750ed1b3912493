#pragma once

#include "app/gui/machines/machines.h"
#include "model/compare/options.h"

#include <QMainWindow>

class QStackedWidget;
class QTabWidget;

namespace tl {

class Menus;
class Page;
class StartPage;
class StatusBar;

/// Connects the menus, the tabs and the status bar.
class MainWindow final : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(const EngineOptions& options);
    ~MainWindow() override;

    /// Two paths are compared. Any other number open in a tab each. Each may be `host:path`.
    void openPaths(const QStringList& paths, const CompareOptions& options = {});
    Page* currentPage() const;
    /// Whether what is opened goes on the list of recent files.
    void setRemembersPaths(bool remembers) { m_remembersPaths = remembers; }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void connectActions();
    void connectPageActions();
    void openPath(const QString& path);
    void chooseRemote(const QString& host);
    void addPage(Page* page);
    void closePage(int index);
    void chooseComparison();

    void showRecentPaths();
    void showCurrentPage();

    Machines m_machines;
    Menus* m_menus;
    StartPage* m_startPage;
    QTabWidget* m_tabs;
    QStackedWidget* m_stack;
    StatusBar* m_statusBar;
    bool m_remembersPaths = true;
};

} // namespace tl
