#pragma once

#include "app/gui/page/page.h"

namespace tl {

/// Keeps a pinned tensor, under a notice, until there is a second one. Dismissing the notice drops it.
class PinController final : public QObject {
    Q_OBJECT

public:
    /// The notices come to own it.
    explicit PinController(NoticeStack* notices);

    /// Two tensors at once need no other.
    void pin(std::vector<TensorAddress> tensors);

signals:
    void pinned(const tl::TensorAddress& a, const tl::TensorAddress& b);

private:
    NoticeStack* m_notices;
    QPointer<Notice> m_notice;
    TensorAddress m_first;
};

} // namespace tl
