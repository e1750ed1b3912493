#include "views/kit/line_label.h"

#include "views/kit/controls.h"
#include "views/kit/plain_text.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace tl {

LineLabel::LineLabel(Tone tone, Qt::TextElideMode elision) : m_elision(elision)
{
    setTextFormat(Qt::PlainText);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setTone(this, tone);
}

bool LineLabel::isElided() const
{
    return fontMetrics().horizontalAdvance(text()) > contentsRect().width();
}

bool LineLabel::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip || !isElided())
        return QLabel::event(event);
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text()), this);
    return true;
}

void LineLabel::paintEvent(QPaintEvent* event)
{
    if (!isElided())
        return QLabel::paintEvent(event);
    QPainter(this).drawText(contentsRect(), static_cast<int>(alignment()),
                            fontMetrics().elidedText(text(), m_elision, contentsRect().width()));
}

} // namespace tl
