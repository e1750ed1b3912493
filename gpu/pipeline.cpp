#include "gpu/pipeline.h"

#include "model/quant/block_types.h"

namespace tl::gpu {
namespace {

DeviceMemory gridsOnDevice()
{
    DeviceMemory memory = allocateOnDevice(sizeof(blocks::Grids));
    const PinnedMemory pinned = allocatePinned(sizeof(blocks::Grids));
    const Stream stream = createStream();
    std::memcpy(pinned.get(), &blocks::sharedGrids(), sizeof(blocks::Grids));
    upload(memory.get(), pinned.get(), sizeof(blocks::Grids), stream.get());
    check(cudaStreamSynchronize(stream.get()), "copy to the device");
    return memory;
}

/// Most of the card stays free for whoever else is using it.
std::size_t budgetForKeptChunks(const Card& card)
{
    return std::min(card.freeBytes() / 8, std::size_t{4} << 30);
}

} // namespace

Pipeline::Pipeline(std::optional<int> cardNumber, std::size_t chunkBytes)
    : m_card(cardNumber),
      m_chunkBytes(chunkBytes),
      m_grids(gridsOnDevice()),
      m_budgetLeft(budgetForKeptChunks(m_card)),
      m_ring(chunkBytes)
{
}

template <class T>
std::shared_ptr<T> Pipeline::lendLastOf(std::vector<T*>& idle)
{
    T* lent = idle.back();
    idle.pop_back();
    return {lent, [this, &idle](T* returned) {
                const std::scoped_lock lock(m_mutex);
                idle.push_back(returned);
            }};
}

std::shared_ptr<Tally> Pipeline::lendTally()
{
    std::unique_lock lock(m_mutex);
    if (m_idleTallies.empty()) {
        lock.unlock(); // Pinned memory is slow to get.
        Tally tally;
        lock.lock();
        m_idleTallies.push_back(&m_tallies.emplace_back(std::move(tally)));
    }
    return lendLastOf(m_idleTallies);
}

std::shared_ptr<void> Pipeline::lendRoomForChunk()
{

    const std::size_t bytes = roomsAtOnce * m_chunkBytes;
    const std::scoped_lock lock(m_mutex);
    if (m_idleRooms.empty() && bytes <= m_budgetLeft) {
        m_budgetLeft -= bytes;
        void* memory = nullptr;
        if (cudaMalloc(&memory, bytes) != cudaSuccess) {
            // Someone else has taken the memory meanwhile. The chunks will only go up twice.
            cudaGetLastError();
            m_budgetLeft = 0;
            return nullptr;
        }
        m_rooms.emplace_back(memory);
        for (std::size_t i = 0; i < roomsAtOnce; ++i)
            m_idleRooms.push_back(static_cast<std::byte*>(memory) + i * m_chunkBytes);
    }
    return m_idleRooms.empty() ? nullptr : lendLastOf(m_idleRooms);
}

bool Pipeline::hasRoomForChunk()
{
    const std::scoped_lock lock(m_mutex);
    return !m_idleRooms.empty() || roomsAtOnce * m_chunkBytes <= m_budgetLeft;
}

} // namespace tl::gpu
