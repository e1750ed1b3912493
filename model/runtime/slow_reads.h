#pragma once

#include "model/runtime/spare_threads.h"

#include <chrono>
#include <optional>

namespace tl {

/// Whether reads have lately waited for a disk or a network, rather than come from the page cache.
bool readsAreSlow();

/// Surrounds one read from a file. It finds out whether reads are slow, and while they are it lends the core out.
class ReadScope {
public:
    ReadScope();
    ReadScope(const ReadScope&) = delete;
    ReadScope& operator=(const ReadScope&) = delete;
    ~ReadScope();

private:
    std::optional<WaitingScope> m_waiting;
    /// Absent if this read is not watched.
    std::optional<long> m_sleepsBefore;
    std::chrono::steady_clock::time_point m_start;
};

} // namespace tl
