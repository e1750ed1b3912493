#pragma once

#include "app/gui/job.h"
#include "model/tensor/checkpoint.h"
#include "views/status_bar.h"

#include <QTimer>
#include <QWidget>

class QStackedWidget;

namespace tl {

class MessageView;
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

signals:
    void statusChanged();
    void opened(const QString& path);

protected:
    explicit Page(const QString& title);

    virtual QString summary() const = 0;
    /// Called several times a second while a watched job runs.
    virtual void poll() {}

    /// Shows a job that has just started in the status bar. The newest comes first.
    void watch(Job& job, const QString& activity, std::function<void()> onCancelled);
    /// Watches the job that opens the page.
    void watchOpening(Job& job);
    void failToOpen(const Error& error);
    /// Two panes side by side.
    void showContent(QWidget* browser, QWidget* details);
    /// Posts the checkpoint's warnings and damage, and tells the window that it has opened.
    void announce(const Checkpoint& checkpoint);
    NoticeStack& notices() const { return *m_notices; }

private:
    struct Watched {
        Job* job;
        QString activity;
        std::function<void()> onCancelled;
    };

    const Watched* currentJob() const;

    NoticeStack* m_notices;
    MessageView* m_message;
    QStackedWidget* m_stack;
    QList<Watched> m_watched;
    QTimer m_pollTimer;
    std::optional<Error> m_failure;
};

/// The last part of a path, for a tab or a message.
QString displayName(const QString& path);

} // namespace tl
