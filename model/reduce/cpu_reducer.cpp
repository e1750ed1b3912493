#include "model/reduce/cpu_reducer.h"

#include "model/core/display.h"
#include "model/reduce/chunks.h"
#include "model/reduce/cpu_differences.h"
#include "model/reduce/simd_kernels.h"
#include "model/runtime/scheduler.h"

#include <array>
#include <cassert>
#include <mutex>

namespace tl {
namespace {

/// Below this, sorting the patterns is quicker than clearing and searching 65,536 counters.
constexpr std::size_t sortedCensusLimit = 512;

Census censusBySorting(const ElementStream& elements)
{
    std::array<std::uint16_t, sortedCensusLimit> buffer;
    const std::span patterns(buffer.data(), elements.size());
    elements.read(0, patterns.size(), patterns.data());
    std::ranges::sort(patterns);
    Census census;
    census.reserve(patterns.size());
    for (const std::uint16_t pattern : patterns) {
        if (census.empty() || census.back().pattern != pattern)
            census.push_back({pattern, 0});
        ++census.back().count;
    }
    return census;
}

template <class Pattern>
Census censusOfChunk(const Chunks& chunks, std::uint64_t chunk)
{
    constexpr std::size_t patterns = std::size_t{1} << (8 * sizeof(Pattern));
    thread_local Scratch scratch;
    auto* counters = scratch.take<std::uint32_t>(patterns);
    std::fill_n(counters, patterns, 0);
    chunks.forEachPiece(chunk, [&](const void* piece, std::size_t count) {
        simd::countPatterns(static_cast<const Pattern*>(piece), count, counters);
    });

    // Most of the table is empty, so it is searched a block at a time.
    constexpr std::size_t block = 64;
    Census census;
    for (std::size_t first = 0; first < patterns; first += block) {
        std::uint32_t any = 0;
        for (std::size_t i = 0; i < block; ++i)
            any |= counters[first + i];
        for (std::size_t pattern = first; any != 0 && pattern < first + block; ++pattern) {
            if (counters[pattern] != 0)
                census.push_back({static_cast<std::uint16_t>(pattern), counters[pattern]});
        }
    }
    return census;
}

Census merged(const Census& a, const Census& b)
{
    Census sum;
    sum.reserve(a.size() + b.size());
    auto next = a.begin();
    for (PatternCount entry : b) {
        for (; next != a.end() && next->pattern < entry.pattern; ++next)
            sum.push_back(*next);
        if (next != a.end() && next->pattern == entry.pattern)
            entry.count += (next++)->count;
        sum.push_back(entry);
    }
    sum.insert(sum.end(), next, a.end());
    return sum;
}

} // namespace

std::string CpuReducer::name() const
{
    return "CPU (" + simd::targetName() + ", " + counted(threadCount(), "thread") + ")";
}

Census CpuReducer::census(const ElementStream& elements, const std::stop_token& stop)
{
    assert(isNarrow(elements.dtype()) && "there is a counter for each bit pattern");
    const bool twoBytes = elementBytes(elements.dtype()) == 2;
    if (twoBytes && elements.size() <= sortedCensusLimit)
        return censusBySorting(elements);
    const Chunks chunks(elements);
    Census total;
    std::mutex mutex;
    parallelFor(chunks.count(), stop, [&](std::uint64_t chunk) {
        const Census part =
            twoBytes ? censusOfChunk<std::uint16_t>(chunks, chunk) : censusOfChunk<std::uint8_t>(chunks, chunk);
        const std::scoped_lock lock(mutex);
        total = merged(total, part);
    });
    return total;
}

Moments CpuReducer::moments(const ElementStream& elements, const std::stop_token& stop)
{
    const Chunks chunks(elements);
    const auto momentsOfChunk = [&](std::uint64_t chunk) {
        Moments part;
        chunks.forEachPiece(chunk, [&](const void* piece, std::size_t count) {
            part.merge(simd::moments(elements.dtype(), piece, count));
        });
        return part;
    };
    Moments total;
    parallelInOrder(chunks.count(), stop, momentsOfChunk, [&](const Moments& part) { total.merge(part); });
    return total;
}

BinCounts CpuReducer::histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop)
{
    const Chunks chunks(elements);
    const simd::BinPlan plan(bins);
    BinCounts total(bins.count());
    std::mutex mutex;
    parallelFor(chunks.count(), stop, [&](std::uint64_t chunk) {
        std::vector<std::uint32_t> counters(plan.counterCount());
        chunks.forEachPiece(chunk, [&](const void* piece, std::size_t count) {
            simd::countBins(elements.dtype(), piece, count, plan, counters.data());
        });
        const std::scoped_lock lock(mutex);
        for (std::size_t i = 0; i < total.size() * simd::BinPlan::counterSets; ++i)
            total[i / simd::BinPlan::counterSets] += counters[i];
    });
    return total;
}

PairTotals CpuReducer::differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                                   const std::stop_token& stop)
{
    return sumDifferencesOnCpu(a, b, rowLength, stop);
}

} // namespace tl
