#pragma once

#include "gpu/cuda_resources.h"
#include "model/runtime/scheduler.h"

#include <deque>
#include <mutex>

namespace tl::gpu {

/// What one chunk needs on its way through the device.
struct Slot {
    Stream stream;
    /// Each of these three holds a chunk.
    std::byte* pinnedInput = nullptr;
    std::byte* packedInput = nullptr;
    std::byte* values = nullptr;
    /// A result for each run.
    std::byte* pinnedOutput = nullptr;
    std::byte* output = nullptr;
    std::function<void()> whenDone;
};

/// The slots that all threads share. Any thread fills a free one, and any thread collects a finished one.
class Ring {
public:
    static constexpr std::size_t slotCount = 32;
    /// Background work leaves these free, so that what a person is waiting for starts at once.
    static constexpr std::size_t foregroundSlots = 8;

    explicit Ring(std::size_t chunkBytes);

    /// Null if none is free for this priority.
    Slot* tryToAcquire(Priority priority);
    Slot& acquire(Priority priority, const std::stop_token& stop);
    /// The slot is free again once its stream has finished, and `whenDone` has then been called on some thread.
    void releaseWhenDone(Slot& slot, std::function<void()> whenDone);

    /// Collects finished slots meanwhile.
    void waitUntil(const std::stop_token& stop, const std::function<bool()>& isOver);
    /// Every later call throws this, so that no thread waits for work that is lost.
    void fail(const std::string& reason);

private:
    void collectFinished();
    Slot* takeOldestIfFinished();

    PinnedMemory m_pinned;
    DeviceMemory m_memory;
    std::vector<Slot> m_slots;
    /// Held by the one thread that is asking CUDA.
    std::mutex m_asking;
    std::mutex m_mutex;
    /// The last is taken first, since it may still be in the processor's cache.
    std::vector<Slot*> m_free;
    std::deque<Slot*> m_queued;
    int m_foregroundWaiters = 0;
    std::string m_failure;
};

} // namespace tl::gpu
