#pragma once

#include "model/reduce/reducer.h"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace tl::gpu {

class Pipeline;

/// Reduces on the first CUDA device. Every failure of the runtime is a `DeviceError`.
class CudaReducer final : public Reducer {
public:
    static constexpr std::size_t defaultChunkBytes = 8 << 20;

    /// `chunkBytes` is a multiple of 64.
    explicit CudaReducer(std::size_t chunkBytes = defaultChunkBytes);
    ~CudaReducer() override;

    std::string name() const override { return m_name; }
    Census census(const ElementStream& elements, const std::stop_token& stop) override;
    Moments moments(const ElementStream& elements, const std::stop_token& stop) override;
    BinCounts histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop) override;
    PairTotals differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                           const std::stop_token& stop) override;

private:
    class Lease;
    /// Each calling thread gets a pipeline of its own, up to this many.
    static constexpr std::size_t mostPipelines = 4;

    std::size_t m_chunkBytes;
    std::string m_name;
    unsigned m_mostBlocks = 0;
    std::mutex m_mutex;
    std::condition_variable m_returned;
    /// The last is taken first. Null until first used, since pinned memory is slow to get.
    std::vector<std::unique_ptr<Pipeline>> m_idle;
};

} // namespace tl::gpu
