#include "app/gui/job.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace tl {
namespace {

int pendingJobs = 0;

QThreadPool& pool()
{
    // These threads mostly hand work to the scheduler. There are plenty, so that no job waits behind a scan.
    static QThreadPool threads;
    threads.setMaxThreadCount(256);
    return threads;
}

} // namespace

void Job::launch(std::function<Handler(const std::stop_token&, Progress&)> work, Failed failed)
{
    cancel();
    m_state = std::make_shared<State>();
    ++pendingJobs;
    pool().start(
        [job = this, priority = m_priority, state = m_state, work = std::move(work), failed = std::move(failed)] {
            Handler handler;
            try {
                runWithPriority(priority, [&] { handler = work(state->stop.get_token(), state->progress); });
            } catch (const Error& error) {
                handler = std::bind_front(failed, error);
            } catch (const std::bad_alloc&) {
                handler = std::bind_front(failed, Error("there is not enough memory"));
            } catch (const std::exception& error) {
                handler = std::bind_front(failed, Error(error.what()));
            }
            QMetaObject::invokeMethod(qApp, [job, state, handler = std::move(handler)] {
                // Checked here, on the thread that cancels and destroys jobs: only then is `job` known to exist.
                if (!state->stop.stop_requested()) {
                    job->m_state.reset();
                    handler();
                }
                --pendingJobs;
            });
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
    return pendingJobs != 0;
}

void Job::waitForThreads()
{
    pool().waitForDone();
}

} // namespace tl
