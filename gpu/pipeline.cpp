#include "gpu/pipeline.h"

#include "model/core/arithmetic.h"
#include "model/core/limits.h"

namespace tl::gpu {

Pipeline::Slot::Slot(std::size_t chunkBytes, std::size_t outputBytes)
    : stream(createStream()),
      input(chunkBytes),
      parameters((limits::histogramBins + 1) * sizeof(double)),
      output(outputBytes)
{
}

Pipeline::Slot::~Slot()
{
    cudaStreamSynchronize(stream.get()); // Queued work may still use the buffers.
}

Pipeline::Pipeline(std::size_t chunkBytes, unsigned mostBlocks) : m_chunkBytes(chunkBytes), m_mostBlocks(mostBlocks)
{
    constexpr std::size_t mostCounters = std::max<std::size_t>(1 << 16, limits::histogramBins);
    for (auto& slot : m_slots)
        slot = std::make_unique<Slot>(chunkBytes,
                                      std::max({mostCounters * sizeof(std::uint32_t), mostBlocks * sizeof(Moments),
                                                mostSegmentsPerChunk * sizeof(SegmentSums)}));
}

void Pipeline::run(const ElementStream& elements, const Pass& pass, const std::stop_token& stop)
{
    const std::uint64_t chunkElements =
        pass.second != nullptr ? pass.chunkElements : m_chunkBytes / elementBytes(elements.dtype());
    const std::uint64_t chunks = divideRoundingUp(elements.size(), chunkElements);
    // Step i takes in what chunk i - 3 gave, and then reuses its slot for chunk i.
    for (std::uint64_t step = 0; step < chunks + m_slots.size(); ++step) {
        throwIfStopped(stop);
        const Slot& slot = *m_slots[step % m_slots.size()];
        // Also in the first round, since a cancelled run leaves its work queued.
        check(cudaStreamSynchronize(slot.stream.get()), "finish a reduction");
        if (step >= m_slots.size())
            pass.collect(slot.output.host());
        if (const std::uint64_t first = step * chunkElements; step < chunks)
            submit(slot, elements, first, static_cast<std::uint32_t>(std::min(chunkElements, elements.size() - first)),
                   pass);
    }
}

void Pipeline::submit(const Slot& slot, const ElementStream& elements, std::uint64_t first, std::uint32_t count,
                      const Pass& pass) const
{
    // With less than this each, blocks would spend their time clearing and flushing shared counters.
    constexpr std::size_t bytesPerBlock = 16 << 10;
    const std::size_t bytes = count * elementBytes(elements.dtype());
    cudaStream_t stream = slot.stream.get();
    const auto send = [&](const ElementStream& side, std::size_t offset) {
        side.read(first, count, slot.input.host<std::byte>() + offset);
        slot.input.upload(divideRoundingUp(count * elementBytes(side.dtype()), 32) * 32, stream, offset);
    };
    send(elements, 0);
    if (pass.second != nullptr)
        send(*pass.second, m_chunkBytes / 2);
    if (!pass.parameters.empty()) {
        std::ranges::copy(pass.parameters, slot.parameters.host<double>());
        slot.parameters.upload(pass.parameters.size_bytes(), stream);
    }
    check(cudaMemsetAsync(slot.output.device(), 0, pass.outputBytes, stream), "clear device memory");
    const auto blocks =
        static_cast<unsigned>(std::min<std::uint64_t>(divideRoundingUp(bytes, bytesPerBlock), m_mostBlocks));
    pass.queueKernel({elements.dtype(), slot.input.device(), count, blocks, stream, first,
                      pass.second != nullptr ? pass.second->dtype() : DType::Unknown,
                      slot.input.device<std::byte>() + m_chunkBytes / 2},
                     slot.input.host(), slot.parameters.device<double>(), slot.output.device());
    slot.output.download(pass.outputBytes, stream);
}

} // namespace tl::gpu
