#include "model/runtime/scheduler.h"

#include "io/system/system.h"
#include "model/runtime/loop.h"
#include "model/runtime/spare_threads.h"

#ifndef TL_PLAIN_THREADS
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
thread_local Priority innermostPriority = Priority::Foreground;

// ThreadSanitizer cannot see the synchronisation inside a packaged oneTBB, and the GPU benchmark must build
// without it. Those two let spare threads do all the sharing.
#ifdef TL_PLAIN_THREADS
unsigned availableCores()
{
    return os::usableCores();
}

void allowThreads(unsigned /*count*/) {}

void runInArena(Priority /*priority*/, const std::function<void()>& work)
{
    work();
}

void spread(Loop& loop, std::uint64_t /*count*/)
{
    const LoopOffer offer(loop, threadCount() - 1);
    while (loop.runNext()) {
    }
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

bool leavesCoresFree()
{
    return requestedThreads != 0 && requestedThreads < availableCores();
}

void runWithPriority(Priority priority, const std::function<void()>& work)
{
    const PriorityScope scope(priority);
    runInArena(priority, work);
}

PriorityScope::PriorityScope(Priority priority) : m_outer(std::exchange(innermostPriority, priority)) {}

PriorityScope::~PriorityScope()
{
    innermostPriority = m_outer;
}

Priority currentPriority()
{
    return innermostPriority;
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

void parallelReads(std::uint64_t count, const std::stop_token& stop, const std::function<void(std::uint64_t)>& body)
{
    if (count < 2)
        return parallelFor(count, stop, body);
    Loop loop(count, stop, body);
    {
        const LoopOffer offer(loop);
        spread(loop, count);
    }
    loop.rethrowFailure();
}

} // namespace tl
