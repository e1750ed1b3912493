#include "model/runtime/slow_reads.h"

#include "io/system/system.h"

#include <atomic>

namespace tl {
namespace {

/// The kernel reads ahead, so even on a slow disk many reads find their bytes at once.
constexpr int quickReadsToForget = 64;
std::atomic<int> quickReadsNeeded = 0;

} // namespace

bool readsAreSlow()
{
    return quickReadsNeeded.load(std::memory_order_relaxed) > 0;
}

ReadScope::ReadScope()
{
    // Watching a read costs as much as a small one does.
    constexpr unsigned readsPerSample = 16;
    thread_local unsigned reads = 0;
    if (readsAreSlow())
        m_waiting.emplace();
    if (m_waiting || reads++ % readsPerSample == 0) {
        m_sleepsBefore = os::sleepsOfThisThread();
        m_start = std::chrono::steady_clock::now();
    }
}

ReadScope::~ReadScope()
{
    if (!m_sleepsBefore)
        return;
    constexpr std::chrono::microseconds shortestWait(100);
    // The clock alone would mistake a busy machine for a slow disk.
    if (std::chrono::steady_clock::now() - m_start > shortestWait && os::sleepsOfThisThread() != *m_sleepsBefore)
        quickReadsNeeded = quickReadsToForget;
    else if (readsAreSlow())
        --quickReadsNeeded;
}

} // namespace tl
