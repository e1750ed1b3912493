#include "views/kit/later.h"

#include <QWidget>

namespace tl {

void inLaterTurn(QObject* owner, std::function<void()> work)
{
    QTimer::singleShot(std::chrono::milliseconds(2), Qt::PreciseTimer, owner, std::move(work));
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
