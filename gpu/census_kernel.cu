#include "gpu/device_code.h"

#include <array>
#include <span>
#include <tuple>

namespace tl::gpu {
namespace {

constexpr std::uint32_t bytePatterns = 256;
constexpr std::uint32_t magnitudeMask = 0x7FFF;
/// This many 16-bit patterns of each sign fill the shared memory.
constexpr std::uint32_t hotPatternsPerSign = 6144;
constexpr std::uint32_t hotPatterns = 2 * hotPatternsPerSign;

__global__ void countBytes(const std::uint8_t* elements, std::uint32_t count, Counter* totals)
{
    std::uint32_t* shared = clearedSharedCounters(bytePatterns);
    RunFolder runs([=](std::uint32_t pattern, std::uint32_t length) { atomicAdd(&shared[pattern], length); });
    forEachOwnElement(elements, count, [&](std::uint8_t pattern) { runs.push(pattern); });
    runs.flush();
    flushSharedCounters(bytePatterns, totals, [](std::uint32_t pattern) { return pattern; });
}

/// 65,536 counters do not fit in shared memory, so only the hot patterns are counted there. Those are the ones whose
/// low 15 bits follow `firstHot`, wrapping round.
__global__ void countHalfWords(const std::uint16_t* elements, std::uint32_t count, std::uint32_t firstHot,
                               Counter* totals)
{
    std::uint32_t* shared = clearedSharedCounters(hotPatterns);
    RunFolder runs([=](std::uint32_t pattern, std::uint32_t length) {
        const std::uint32_t place = (pattern - firstHot) & magnitudeMask;
        if (place < hotPatternsPerSign)
            atomicAdd(&shared[(pattern >> 15) * hotPatternsPerSign + place], length);
        else
            atomicAdd(&totals[pattern], Counter{length});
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
        atomicAdd(&totals[0], Counter{zeros});
    flushSharedCounters(hotPatterns, totals, [=](std::uint32_t index) {
        return (index / hotPatternsPerSign) << 15 | ((firstHot + index % hotPatternsPerSign) & magnitudeMask);
    });
}

/// Where the run of hot patterns should start to cover most of a sample. This affects speed only.
std::uint32_t chooseFirstHot(std::span<const std::uint16_t> patterns)
{
    constexpr std::uint32_t bucketWidth = 256;
    constexpr std::size_t samples = 512;
    std::array<unsigned, (1 << 15) / bucketWidth> buckets{};
    for (std::size_t i = 0; i < patterns.size(); i += (patterns.size() / samples) | 1)
        buckets[(patterns[i] & 0x7FFF) / bucketWidth] += patterns[i] != 0 ? 1 : 0;
    std::uint32_t best = 0;
    unsigned mostCovered = 0;
    for (std::uint32_t start = 0; start < buckets.size(); ++start) {
        unsigned covered = 0;
        for (std::uint32_t i = 0; i < hotPatternsPerSign / bucketWidth; ++i)
            covered += buckets[(start + i) % buckets.size()];
        if (covered > mostCovered)
            std::tie(best, mostCovered) = std::pair(start, covered);
    }
    return best * bucketWidth;
}

} // namespace

void queueCensus(const DeviceChunk& chunk, const void* elementsOnHost, Counter* counters)
{
    if (elementBytes(chunk.dtype) == 1)
        launch(countBytes, gridForCounting(chunk, bytePatterns), static_cast<const std::uint8_t*>(chunk.elements),
               chunk.count, counters);
    else
        launch(countHalfWords, gridForCounting(chunk, hotPatterns), static_cast<const std::uint16_t*>(chunk.elements),
               chunk.count, chooseFirstHot({static_cast<const std::uint16_t*>(elementsOnHost), chunk.count}), counters);
}

} // namespace tl::gpu
