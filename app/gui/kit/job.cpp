#include "app/gui/kit/job.h"

#include "io/system/system.h"

#include <QCoreApplication>
#include <QEvent>

#include <list>
#include <mutex>
#include <thread>

namespace tl {
namespace {

/// Gives each job a thread, so that none waits behind a scan, and brings its outcome back to the GUI thread. It uses
/// the standard library's threads and locks, which ThreadSanitizer can see into.
class Dispatcher final : public QObject {
public:
    using Outcome = std::function<void()>;

    void start(std::function<Outcome()> work)
    {
        const auto thread = m_threads.emplace(m_threads.end());
        *thread = std::jthread([this, thread, work = std::move(work)]() mutable {
            os::lowerThreadPriority(); // The window then draws first.
            // What the work holds is freed here, rather than on the GUI thread.
            Outcome outcome = std::exchange(work, nullptr)();
            const std::scoped_lock lock(m_mutex);
            m_finished.emplace_back(thread, std::move(outcome));
            QCoreApplication::postEvent(this, new QEvent(QEvent::User));
        });
    }

    bool isBusy() const { return !m_threads.empty(); }

    void waitForThreads()
    {
        m_threads.clear();
        m_finished.clear();
    }

protected:
    void customEvent(QEvent* /*event*/) override
    {
        std::unique_lock lock(m_mutex);
        if (m_finished.empty())
            return;
        const auto [thread, outcome] = std::move(m_finished.front());
        m_finished.pop_front();
        lock.unlock();
        m_threads.erase(thread);
        outcome();
    }

private:
    std::mutex m_mutex;
    std::list<std::pair<std::list<std::jthread>::iterator, Outcome>> m_finished;
    std::list<std::jthread> m_threads;
};

Dispatcher& dispatcher()
{
    static Dispatcher instance;
    return instance;
}

/// An `Error` keeps its own type, by which a handler tells a lost engine from a bad file.
void passFailure(const std::exception_ptr& failure, const Job::Failed& failed)
try {
    std::rethrow_exception(failure);
} catch (const Error& error) {
    failed(error);
} catch (const std::exception&) {
    failed(currentError());
}

} // namespace

void Job::launch(std::function<Handler(const Call&)> work, Failed failed)
{
    cancel();
    m_state = std::make_shared<State>();
    m_mailbox = std::make_shared<Mailbox>();
    dispatcher().start([job = this, priority = m_priority, state = m_state, mailbox = m_mailbox, work = std::move(work),
                        failed = std::move(failed)]() -> Dispatcher::Outcome {
        Handler handler;
        try {
            const Call call{state->stop.get_token(), state->progress, priority, mailbox.get()};
            runWithPriority(priority, [&] { handler = work(call); });
        } catch (const std::exception&) {
            handler = std::bind_front(passFailure, std::current_exception(), failed);
        }
        return [job, state, handler = std::move(handler)] {
            // Checked on the thread that cancels and destroys jobs: only then is `job` known to exist.
            if (!state->stop.stop_requested()) {
                job->m_state.reset();
                handler();
            }
        };
    });
}

void Job::cancel()
{
    if (m_state)
        std::exchange(m_state, nullptr)->stop.request_stop();
}

double Job::progress() const
{
    return m_state ? m_state->progress.fraction() : 0;
}

bool Job::anyPending()
{
    return dispatcher().isBusy();
}

void Job::waitForThreads()
{
    dispatcher().waitForThreads();
}

} // namespace tl
