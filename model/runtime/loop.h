#pragma once

#include "model/core/error.h"
#include "model/runtime/scheduler.h"

#include <atomic>

namespace tl {

/// One call of `parallelFor`. It hands out indices in order, which keeps file access close to sequential. It keeps
/// exceptions to itself: oneTBB would answer one by silently cutting short the loops nested in other tasks.
class Loop {
public:
    Loop(std::uint64_t count, std::stop_token stop, const std::function<void(std::uint64_t)>& body)
        : m_count(count), m_stop(std::move(stop)), m_body(body)
    {
    }

    Priority priority() const { return m_priority; }
    bool hasIndicesLeft() const { return m_next < m_count && !m_failed; }

    /// False once nothing is left to do.
    bool runNext()
    {
        const std::uint64_t index = m_next++;
        if (index >= m_count || m_failed)
            return false;
        try {
            throwIfStopped(m_stop);
            const StopScope stopScope(m_stop);
            const PriorityScope priorityScope(m_priority);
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
    Priority m_priority = currentPriority();
    const std::function<void(std::uint64_t)>& m_body;
    std::atomic<std::uint64_t> m_next = 0;
    std::atomic<bool> m_failed = false;
    std::exception_ptr m_failure;
};

} // namespace tl
