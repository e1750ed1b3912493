#pragma once

#include "gpu/cuda_resources.h"
#include "gpu/kernels.h"

#include <array>
#include <functional>
#include <span>

namespace tl::gpu {

/// One reduction, as the pipeline sees it.
struct Pass {
    /// Numbers that the kernel needs on the device.
    std::span<const double> parameters;
    std::size_t outputBytes = 0;
    /// Gets the chunk as it is on the host too, and device pointers to the parameters and the zeroed output.
    std::function<void(const DeviceChunk& chunk, const void* hostElements, const double* parameters, void* output)>
        queueKernel;
    /// Gets each chunk's output on the host, in order.
    std::function<void(const void* output)> collect;
    /// The other side of a pair, which gets the second half of each buffer.
    const ElementStream* second = nullptr;
    /// For a pair, whose output grows with the chunk.
    std::uint64_t chunkElements = 0;
};

/// Streams elements through the device in chunks. Each slot has its own stream and buffers, so one chunk is read
/// while another is copied and a third is reduced, and a tensor may be larger than the card. For one thread.
class Pipeline {
public:
    Pipeline(std::size_t chunkBytes, unsigned mostBlocks);

    void run(const ElementStream& elements, const Pass& pass, const std::stop_token& stop);

private:
    struct Slot {
        explicit Slot(std::size_t chunkBytes, std::size_t outputBytes);
        Slot(const Slot&) = delete;
        Slot& operator=(const Slot&) = delete;
        ~Slot();

        Stream stream;
        MirroredBuffer input;
        MirroredBuffer parameters;
        MirroredBuffer output;
    };

    void submit(const Slot& slot, const ElementStream& elements, std::uint64_t first, std::uint32_t count,
                const Pass& pass) const;

    std::size_t m_chunkBytes;
    unsigned m_mostBlocks;
    std::array<std::unique_ptr<Slot>, 3> m_slots;
};

} // namespace tl::gpu
