#pragma once

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QPushButton;

namespace tl {

struct Status {
    QString summary;
    /// What is being done, such as "Scanning"; empty when nothing is.
    QString activity;
    double progress = 0;
};

/// What the current tab holds, what is being done to it, and the device in use.
class StatusBar final : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(QWidget* parent = nullptr);

    void setStatus(const Status& status);
    void setDevice(const QString& name);

signals:
    void cancelRequested();

private:
    QLabel* m_summary;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QPushButton* m_cancel;
    QLabel* m_device;
};

} // namespace tl
