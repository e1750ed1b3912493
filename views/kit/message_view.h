#pragma once

#include "views/kit/theme.h"

#include <QWidget>

class QLabel;

namespace tl {

/// Fills a pane that has nothing to show, and says why.
class MessageView final : public QWidget {
    Q_OBJECT

public:
    explicit MessageView(QWidget* parent = nullptr);

    void setMessage(const QString& title, const QString& detail = {}, Tone tone = Tone::Muted);

private:
    QLabel* m_title;
    QLabel* m_detail;
};

} // namespace tl
