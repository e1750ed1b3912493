#include "views/kit/later.h"

#include <QWidget>

namespace tl {
namespace {

/// Each waiting piece of work holds a share, whether it comes to run or goes with its owner.
const std::shared_ptr<int>& laterTurnTicket()
{
    static const auto ticket = std::make_shared<int>();
    return ticket;
}

} // namespace

void inLaterTurn(QObject* owner, std::function<void()> work)
{
    QTimer::singleShot(std::chrono::milliseconds(2), Qt::PreciseTimer, owner,
                       [ticket = laterTurnTicket(), work = std::move(work)] { work(); });
}

bool anyLaterTurnPending()
{
    return laterTurnTicket().use_count() > 1;
}

void drawInLaterTurn(QWidget* widget)
{
    widget->setUpdatesEnabled(false);
    inLaterTurn(widget, [widget] { widget->setUpdatesEnabled(true); });
}

void onceLaidOut(QWidget* list, std::size_t count, const std::function<void()>& then)
{
    constexpr std::size_t mostAtOnce = 10'000;
    if (count <= mostAtOnce || !list->isVisible())
        return then();
    list->setUpdatesEnabled(false);
    inLaterTurn(list, [list, then] {
        then();
        drawInLaterTurn(list);
    });
}

} // namespace tl
