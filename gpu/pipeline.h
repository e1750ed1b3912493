#pragma once

#include "gpu/card.h"
#include "gpu/ring.h"
#include "model/core/limits.h"

namespace tl::gpu {

/// The counters that all chunks of one census or histogram add to, on the device.
struct Tally {
    static constexpr std::size_t mostCounters = std::max<std::size_t>(1 << 16, limits::histogramBins);
    static constexpr std::size_t bytes = (2 * mostCounters + 1) * sizeof(std::uint64_t);

    /// The edges of the bins follow the counters.
    static double* edgesIn(void* memory) { return static_cast<double*>(memory) + mostCounters; }

    PinnedMemory pinned = allocatePinned(bytes);
    DeviceMemory memory = allocateOnDevice(bytes);
    Stream stream = createStream();
    /// Comes once the counters are cleared and the edges are there.
    Event isReady = createEvent();
};

/// All that is held on a card. What it lends goes back to it when the last pointer to that is dropped, which must be
/// before its own end.
class Pipeline {
public:
    Pipeline(std::optional<int> cardNumber, std::size_t chunkBytes);

    const Card& card() const { return m_card; }
    std::size_t chunkBytes() const { return m_chunkBytes; }
    Ring& ring() { return m_ring; }
    /// The code books of GGUF's block types.
    const void* grids() const { return m_grids.get(); }

    std::shared_ptr<Tally> lendTally();
    /// Device memory to keep a chunk in. Null once the budget is spent.
    std::shared_ptr<void> lendRoomForChunk();
    bool hasRoomForChunk();

private:
    static constexpr std::size_t roomsAtOnce = 32;

    template <class T>
    std::shared_ptr<T> lendLastOf(std::vector<T*>& idle);

    Card m_card;
    std::size_t m_chunkBytes;
    DeviceMemory m_grids;
    std::mutex m_mutex;
    std::deque<Tally> m_tallies;
    std::vector<Tally*> m_idleTallies;
    std::size_t m_budgetLeft;
    std::vector<DeviceMemory> m_rooms;
    std::vector<std::byte*> m_idleRooms;
    /// It ends first, since queued slots hold what was lent.
    Ring m_ring;
};

} // namespace tl::gpu
