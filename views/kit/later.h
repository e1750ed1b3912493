#pragma once

#include <QCoreApplication>
#include <QThreadPool>
#include <QTimer>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>

class QWidget;

/// Ways to keep long work on the GUI thread from holding up the window.
namespace tl {

/// After input and timers have had their turn, which a queued call would not give them.
void inLaterTurn(QObject* owner, std::function<void()> work);

bool anyLaterTurnPending();

/// Keeps drawing out of the turn that is under way.
void drawInLaterTurn(QWidget* widget);

/// For a list whose model has just placed `count` items anew. If they are very many, the list lays itself out and calls
/// `then` in one later turn, and draws in another. Otherwise `then` is called at once.
void onceLaidOut(QWidget* list, std::size_t count, const std::function<void()>& then);

/// Destroys the values on another thread, once the widgets that are going now have let go of their shares. Freeing what
/// describes 100,000 tensors would hold up the window. Without an event loop, they go with the application.
template <class... Values>
void freeLater(Values... values)
{
    QTimer::singleShot(0, qApp, [held = std::make_shared<std::tuple<Values...>>(std::move(values)...)]() mutable {
        QThreadPool::globalInstance()->start([last = std::move(held)] { std::exchange(*last, {}); });
    });
}

} // namespace tl
