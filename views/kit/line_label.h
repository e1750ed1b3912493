#pragma once

#include "views/kit/theme.h"

#include <QLabel>

namespace tl {

/// One line of plain text that never asks for room. What does not fit is elided, and the tooltip has all of it.
class LineLabel final : public QLabel {
    Q_OBJECT

public:
    explicit LineLabel(Tone tone = Tone::Plain, Qt::TextElideMode elision = Qt::ElideMiddle);

    bool isElided() const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode m_elision;
};

} // namespace tl
