#include "gpu/device_code.h"
#include "model/tensor/wide_types.h"

namespace tl::gpu {
namespace {

/// Fills 48 KiB. Further bins are counted in global memory.
constexpr std::uint32_t mostSharedBins = 12'288;

template <class T>
__global__ void countBins(const T* elements, std::uint32_t count, BinLookup lookup, std::uint32_t sharedBins,
                          Counter* totals)
{
    std::uint32_t* shared = clearedSharedCounters(sharedBins);
    RunFolder runs([=](std::uint32_t bin, std::uint32_t length) {
        if (bin < sharedBins)
            atomicAdd(&shared[bin], length);
        else if (bin < lookup.count)
            atomicAdd(&totals[bin], Counter{length});
    });
    forEachOwnElement(elements, count, [&](T value) { runs.push(lookup.binOf(static_cast<double>(value))); });
    runs.flush();
    flushSharedCounters(sharedBins, totals, [](std::uint32_t bin) { return bin; });
}

} // namespace

void queueHistogram(const DeviceChunk& chunk, BinLookup lookup, Counter* counters)
{
    const std::uint32_t sharedBins = std::min(lookup.count, mostSharedBins);
    visitWideType(chunk.dtype, [&]<class T>(T) {
        launch(countBins<T>, gridForCounting(chunk, sharedBins), static_cast<const T*>(chunk.elements), chunk.count,
               lookup, sharedBins, counters);
    });
}

} // namespace tl::gpu
