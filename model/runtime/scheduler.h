#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <vector>

namespace tl {

enum class Priority : std::uint8_t { Foreground, Background };

inline constexpr unsigned mostThreads = 1024;

/// Applies to later calls of `runWithPriority`. 0 means every core.
void setThreadCount(unsigned count);
unsigned threadCount();
/// Whether that is fewer than the cores.
bool leavesCoresFree();

/// Runs `work` on this thread. Its parallel loops get the other cores ahead of those of a lower priority.
void runWithPriority(Priority priority, const std::function<void()>& work);

/// While it lives, `currentPriority` gives its priority on this thread. It does nothing else.
class PriorityScope {
public:
    explicit PriorityScope(Priority priority);
    PriorityScope(const PriorityScope&) = delete;
    PriorityScope& operator=(const PriorityScope&) = delete;
    ~PriorityScope();

private:
    Priority m_outer;
};

/// That of the `runWithPriority` which this thread is working for.
Priority currentPriority();

/// While it lives, `currentStop` gives its token on this thread. `parallelFor` opens one around each call of its body.
class StopScope {
public:
    explicit StopScope(const std::stop_token& stop);
    StopScope(const StopScope&) = delete;
    StopScope& operator=(const StopScope&) = delete;
    ~StopScope();

private:
    std::stop_token m_stop;
    const std::stop_token* m_outer;
};

/// For a byte source that may take long over one read, since a read is given no token.
std::stop_token currentStop();

/// Calls `body` once per index, on all cores, starting the indices in ascending order. May be nested. Rethrows
/// the first exception, or throws `Cancelled`, once the running calls have ended.
void parallelFor(std::uint64_t count, const std::stop_token& stop, const std::function<void(std::uint64_t)>& body);

/// As `parallelFor`, for a body that reads files and holds little memory. While reads wait, many more calls run at once
/// than there are cores.
void parallelReads(std::uint64_t count, const std::stop_token& stop, const std::function<void(std::uint64_t)>& body);

/// Computes `produce(index)` in parallel and hands the results to `consume` in order on this thread, so that
/// sums do not depend on the thread count. Holds a bounded number of results.
template <class Produce, class Consume>
void parallelInOrder(std::uint64_t count, const std::stop_token& stop, Produce produce, Consume consume,
                     decltype(&parallelFor) runLoop = parallelFor)
{
    constexpr std::uint64_t wave = 512;
    for (std::uint64_t first = 0; first < count; first += wave) {
        std::vector<decltype(produce(first))> results(std::min(wave, count - first));
        runLoop(results.size(), stop, [&](std::uint64_t i) { results[i] = produce(first + i); });
        for (auto& result : results)
            consume(std::move(result));
    }
}

} // namespace tl
