#include "gpu/device_code.h"

namespace tl::gpu {
namespace {

constexpr std::uint32_t bytePatterns = 256;
constexpr std::uint32_t magnitudeMask = 0x7FFF;
constexpr std::uint32_t hotPatterns = 2 * hotPatternsPerSign;

__global__ void countBytes(const std::uint8_t* elements, std::uint32_t count, std::uint32_t* totals)
{
    std::uint32_t* shared = clearedSharedCounters(bytePatterns);
    RunFolder runs([=](std::uint32_t pattern, std::uint32_t length) { atomicAdd(&shared[pattern], length); });
    forEachOwnElement(elements, count, [&](std::uint8_t pattern) { runs.push(pattern); });
    runs.flush();
    flushSharedCounters(bytePatterns, totals, [](std::uint32_t pattern) { return pattern; });
}

/// 65,536 counters do not fit in shared memory, so only the hot patterns are counted there.
__global__ void countHalfWords(const std::uint16_t* elements, std::uint32_t count, std::uint32_t firstHot,
                               std::uint32_t* totals)
{
    std::uint32_t* shared = clearedSharedCounters(hotPatterns);
    RunFolder runs([=](std::uint32_t pattern, std::uint32_t length) {
        const std::uint32_t place = (pattern - firstHot) & magnitudeMask;
        if (place < hotPatternsPerSign)
            atomicAdd(&shared[(pattern >> 15) * hotPatternsPerSign + place], length);
        else
            atomicAdd(&totals[pattern], length);
    });
    // Zero is common and far from the other values, so it gets a register.
    std::uint32_t zeros = 0;
    forEachOwnElement(elements, count, [&](std::uint16_t pattern) {
        if (pattern == 0)
            ++zeros;
        else
            runs.push(pattern);
    });
    runs.flush();
    if (zeros != 0)
        atomicAdd(&totals[0], zeros);
    flushSharedCounters(hotPatterns, totals, [=](std::uint32_t index) {
        return (index / hotPatternsPerSign) << 15 | ((firstHot + index % hotPatternsPerSign) & magnitudeMask);
    });
}

} // namespace

void queueCensus(const DeviceChunk& chunk, std::uint32_t firstHot, std::uint32_t* counters)
{
    if (elementBytes(chunk.dtype) == 1)
        launch(countBytes, chunk, bytePatterns * sizeof *counters, static_cast<const std::uint8_t*>(chunk.elements),
               chunk.count, counters);
    else
        launch(countHalfWords, chunk, hotPatterns * sizeof *counters, static_cast<const std::uint16_t*>(chunk.elements),
               chunk.count, firstHot, counters);
}

} // namespace tl::gpu
