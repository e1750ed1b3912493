#pragma once

#include "views/kit/theme.h"

#include <QWidget>
#include <functional>

class QLabel;
class QPushButton;

namespace tl {

/// Fills a pane that has nothing to show, and says why.
class MessageView final : public QWidget {
    Q_OBJECT

public:
    explicit MessageView(QWidget* parent = nullptr);

    void setMessage(const QString& title, const QString& detail = {}, Tone tone = Tone::Muted);
    void setDetail(const QString& detail);
    /// Puts a button under the message, until the next one.
    void offer(const QString& label, std::function<void()> action);

private:
    QLabel* m_title;
    QLabel* m_detail;
    QPushButton* m_button;
    std::function<void()> m_action;
};

} // namespace tl
