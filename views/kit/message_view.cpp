#include "views/kit/message_view.h"

#include "views/kit/controls.h"

#include <QLabel>
#include <QVBoxLayout>

namespace tl {

MessageView::MessageView(QWidget* parent)
    : QWidget(parent), m_title(makeHeading(1.2)), m_detail(makeLabel({}, Tone::Muted))
{
    useSurface(this);
    m_detail->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(48, 24, 48, 24);
    layout->addStretch(2);
    for (QLabel* label : {m_title, m_detail}) {
        label->setAlignment(Qt::AlignCenter);
        layout->addWidget(label);
    }
    layout->addStretch(3);
}

void MessageView::setMessage(const QString& title, const QString& detail, Tone tone)
{
    m_title->setText(title);
    m_detail->setText(detail);
    setTone(m_title, tone);
}

} // namespace tl
