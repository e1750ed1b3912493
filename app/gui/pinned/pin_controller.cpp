#include "app/gui/pinned/pin_controller.h"

#include "views/kit/notice.h"
#include "views/kit/plain_text.h"

namespace tl {

PinController::PinController(NoticeStack* notices) : QObject(notices), m_notices(notices) {}

void PinController::pin(std::vector<TensorAddress> tensors)
{
    if (tensors.empty())
        return;
    if (tensors.size() == 1 && m_notice && !m_notice->isHidden())
        tensors.insert(tensors.begin(), m_first);
    delete m_notice;
    if (tensors.size() == 2) {
        emit pinned(tensors[0], tensors[1]);
        return;
    }

    m_first = tensors.front();
    m_notice = m_notices->post(
        Tone::Plain,
        tr("Pinned %1. Pin another tensor, from any tab, to see both side by side.").arg(shown(m_first.name)));
    connect(m_notice, &QObject::destroyed, this, [this] { m_first = {}; }); // It would keep its machine connected.
}

} // namespace tl
