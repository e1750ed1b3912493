#include "model/runtime/scheduler.h"

#include "model/core/error.h"

#ifdef TL_PLAIN_THREADS
#include <thread>
#else
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <optional>
#endif

#include <atomic>
#include <utility>

namespace tl {
namespace {

std::atomic<unsigned> requestedThreads = 0;
thread_local const std::stop_token* innermostStop = nullptr;

/// Hands out indices in order, which keeps file access close to sequential. It keeps exceptions to itself:
/// oneTBB would answer one by silently cutting short the loops nested in other tasks.
class Loop {
public:
    Loop(std::uint64_t count, std::stop_token stop, const std::function<void(std::uint64_t)>& body)
        : m_count(count), m_stop(std::move(stop)), m_body(body)
    {
    }

    /// False once nothing is left to do.
    bool runNext()
    {
        const std::uint64_t index = m_next++;
        if (index >= m_count || m_failed)
            return false;
        try {
            throwIfStopped(m_stop);
            const StopScope scope(m_stop);
            m_body(index);
        } catch (...) {
            if (!m_failed.exchange(true))
                m_failure = std::current_exception();
        }
        return true;
    }

    void rethrowFailure() const
    {
        if (m_failure)
            std::rethrow_exception(m_failure);
    }

private:
    std::uint64_t m_count;
    std::stop_token m_stop;
    const std::function<void(std::uint64_t)>& m_body;
    std::atomic<std::uint64_t> m_next = 0;
    std::atomic<bool> m_failed = false;
    std::exception_ptr m_failure;
};

// ThreadSanitizer cannot see the synchronisation inside a packaged oneTBB, so that build uses plain threads.
#ifdef TL_PLAIN_THREADS
unsigned availableCores()
{
    return std::max(1U, std::thread::hardware_concurrency());
}

void allowThreads(unsigned /*count*/) {}

void runInArena(Priority /*priority*/, const std::function<void()>& work)
{
    work();
}

void spread(Loop& loop, std::uint64_t count)
{
    const auto drain = [&] {
        while (loop.runNext()) {
        }
    };
    std::vector<std::jthread> helpers;
    for (unsigned i = 1; i < std::min<std::uint64_t>(threadCount(), count); ++i)
        helpers.emplace_back(drain);
    drain();
}
#else
unsigned availableCores()
{
    return static_cast<unsigned>(tbb::info::default_concurrency());
}

void allowThreads(unsigned count)
{
    static std::optional<tbb::global_control> control;
    control.emplace(tbb::global_control::max_allowed_parallelism, count);
}

void runInArena(Priority priority, const std::function<void()>& work)
{
    // An arena per job: in a shared one, a job would queue behind those that hold its slots.
    using Level = tbb::task_arena::priority;
    tbb::task_arena arena(static_cast<int>(threadCount()), 1,
                          priority == Priority::Foreground ? Level::normal : Level::low);
    arena.execute(work);
}

void spread(Loop& loop, std::uint64_t count)
{
    // One index per task lets workers leave for a more urgent arena. Isolation keeps a thread that waits here
    // from taking up an outer task, which could need a lock or buffer that it already holds.
    tbb::this_task_arena::isolate([&] {
        tbb::parallel_for(std::uint64_t{0}, count, [&](std::uint64_t) { loop.runNext(); }, tbb::simple_partitioner());
    });
}
#endif

} // namespace

void setThreadCount(unsigned count)
{
    requestedThreads = count;
    allowThreads(threadCount());
}

unsigned threadCount()
{
    const unsigned requested = requestedThreads;
    return requested != 0 ? requested : availableCores();
}

void runWithPriority(Priority priority, const std::function<void()>& work)
{
    runInArena(priority, work);
}

StopScope::StopScope(const std::stop_token& stop) : m_stop(stop), m_outer(std::exchange(innermostStop, &m_stop)) {}

StopScope::~StopScope()
{
    innermostStop = m_outer;
}

std::stop_token currentStop()
{
    return innermostStop != nullptr ? *innermostStop : std::stop_token();
}

void parallelFor(std::uint64_t count, const std::stop_token& stop, const std::function<void(std::uint64_t)>& body)
{
    Loop loop(count, stop, body);
    if (count == 1)
        loop.runNext();
    else if (count > 1)
        spread(loop, count);
    loop.rethrowFailure();
}

} // namespace tl
