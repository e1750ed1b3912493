#include "gpu/ring.h"

#include "model/reduce/run_sums.h"

#include <thread>
#include <utility>

namespace tl::gpu {
namespace {

/// A pair of 16-bit tensors with the shortest rows has the most runs.
std::size_t outputBytesFor(std::size_t chunkBytes)
{
    return chunkBytes / 4 / shortestRowForFloatLanes * sizeof(FloatRun);
}

} // namespace

Ring::Ring(std::size_t chunkBytes)
    : m_pinned(allocatePinned(slotCount * (chunkBytes + outputBytesFor(chunkBytes)))),
      m_memory(allocateOnDevice(slotCount * (2 * chunkBytes + outputBytesFor(chunkBytes)))),
      m_slots(slotCount)
{
    auto* pinned = static_cast<std::byte*>(m_pinned.get());
    auto* memory = static_cast<std::byte*>(m_memory.get());
    const auto cut = [](std::byte*& rest, std::size_t bytes) { return std::exchange(rest, rest + bytes); };
    for (Slot& slot : m_slots) {
        slot.stream = createStream();
        slot.pinnedInput = cut(pinned, chunkBytes);
        slot.packedInput = cut(memory, chunkBytes);
        slot.values = cut(memory, chunkBytes);
        slot.pinnedOutput = cut(pinned, outputBytesFor(chunkBytes));
        slot.output = cut(memory, outputBytesFor(chunkBytes));
        m_free.push_back(&slot);
    }
}

Slot* Ring::tryToAcquire(Priority priority)
{
    collectFinished();
    const std::scoped_lock lock(m_mutex);
    const bool mustYield =
        priority == Priority::Background && (m_free.size() <= foregroundSlots || m_foregroundWaiters != 0);
    if (m_free.empty() || mustYield)
        return nullptr;
    Slot* slot = m_free.back();
    m_free.pop_back();
    return slot;
}

Slot& Ring::acquire(Priority priority, const std::stop_token& stop)
{
    const auto countWaiter = [&](int change) {
        const std::scoped_lock lock(m_mutex);
        m_foregroundWaiters += priority == Priority::Foreground ? change : 0;
    };
    Slot* slot = tryToAcquire(priority);
    if (slot == nullptr) {
        countWaiter(1);
        const std::shared_ptr<void> waiter(nullptr, [&](void*) { countWaiter(-1); });
        waitUntil(stop, [&] { return (slot = tryToAcquire(priority)) != nullptr; });
    }
    return *slot;
}

void Ring::releaseWhenDone(Slot& slot, std::function<void()> whenDone)
{
    slot.whenDone = std::move(whenDone);
    const std::scoped_lock lock(m_mutex);
    m_queued.push_back(&slot);
}

void Ring::waitUntil(const std::stop_token& stop, const std::function<bool()>& isOver)
{
    // CUDA's own waits cannot be cancelled. A chunk takes about this long to go up.
    constexpr std::chrono::microseconds pause(80);
    for (collectFinished(); !isOver(); collectFinished()) {
        throwIfStopped(stop);
        std::this_thread::sleep_for(pause);
    }
}

void Ring::fail(const std::string& reason)
{
    const std::scoped_lock lock(m_mutex);
    if (m_failure.empty())
        m_failure = reason;
}

void Ring::collectFinished()
try {
    while (Slot* slot = takeOldestIfFinished()) {
        if (const std::function<void()> whenDone = std::exchange(slot->whenDone, {}))
            whenDone();
        const std::scoped_lock lock(m_mutex);
        m_free.push_back(slot);
    }
} catch (const std::exception& error) {
    fail(error.what());
    throw;
}

Slot* Ring::takeOldestIfFinished()
{
    const std::unique_lock asking(m_asking, std::try_to_lock);
    std::unique_lock lock(m_mutex);
    if (!m_failure.empty())
        throw DeviceError(m_failure);
    if (!asking || m_queued.empty())
        return nullptr;
    Slot* oldest = m_queued.front();
    lock.unlock();
    if (!hasFinished(oldest->stream.get()))
        return nullptr;
    lock.lock();
    m_queued.pop_front();
    return oldest;
}

} // namespace tl::gpu
