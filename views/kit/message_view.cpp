#include "views/kit/message_view.h"

#include "views/kit/controls.h"

#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace tl {

MessageView::MessageView(QWidget* parent)
    : QWidget(parent),
      m_title(makeHeading(1.2)),
      m_detail(makeLabel({}, Tone::Muted)),
      m_button(makeButton(tr("Go on"), {}, "primary"))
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
    layout->addWidget(m_button, 0, Qt::AlignHCenter);
    layout->addStretch(3);
    m_button->hide();
    // The action is taken out first, since it may offer another.
    connect(m_button, &QPushButton::clicked, this, [this] {
        m_button->hide();
        std::exchange(m_action, {})();
    });
}

void MessageView::setMessage(const QString& title, const QString& detail, Tone tone)
{
    m_title->setText(title);
    m_detail->setText(detail);
    setTone(m_title, tone);
    m_button->hide();
}

void MessageView::setDetail(const QString& detail)
{
    m_detail->setText(detail);
}

void MessageView::offer(const QString& label, std::function<void()> action)
{
    m_action = std::move(action);
    m_button->setText(label);
    m_button->show();
}

} // namespace tl
