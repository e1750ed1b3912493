#include "model/reduce/chunk_reducer.h"

#include "model/reduce/census_taker.h"
#include "model/reduce/cpu_differences.h"
#include "model/reduce/in_order.h"
#include "model/reduce/pieces.h"
#include "model/reduce/simd_counts.h"
#include "model/reduce/simd_moments.h"

#include <cassert>

namespace tl {

Census ChunkReducer::census(const ElementStream& elements, const std::stop_token& stop)
{
    assert(isNarrow(elements.dtype()) && "there is a counter for each bit pattern");
    CensusTaker taker(elements);
    Pass pass{PassKind::Patterns, Chunks(elements, m_chunkBytes), &elements};
    pass.reduceOnCpu = [&](std::uint64_t chunk) { taker.count(pass.chunks.at(chunk)); };
    pass.addCounts = [&](std::span<const std::uint64_t> counts) { taker.add(counts); };
    reduceChunks(pass, stop);
    return taker.result();
}

Moments ChunkReducer::moments(const ElementStream& elements, const std::stop_token& stop)
{
    Moments total;
    InOrder<Moments> parts([&](const Moments& part) { total.merge(part); });
    Pass pass{PassKind::Moments, Chunks(elements, m_chunkBytes), &elements};
    pass.reduceOnCpu = [&](std::uint64_t chunk) {
        Moments part;
        forEachPieceOf(elements, pass.chunks.at(chunk), [&](const void* piece, std::size_t count) {
            simd::addRuns(elements.dtype(), piece, count, part);
        });
        parts.add(chunk, part);
    };
    pass.addMoments = [&](std::uint64_t chunk, std::span<const Moments> runs) {
        Moments part;
        for (const Moments& run : runs)
            part.merge(run);
        parts.add(chunk, part);
    };
    reduceChunks(pass, stop);
    return total;
}

BinCounts ChunkReducer::histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop)
{
    const simd::BinPlan plan(bins);
    BinCounts total(bins.count());
    std::mutex mutex;
    Pass pass{.kind = PassKind::Histogram, .chunks = Chunks(elements, m_chunkBytes), .a = &elements, .bins = &bins};
    pass.addCounts = [&](std::span<const std::uint64_t> counts) {
        const std::scoped_lock lock(mutex);
        std::ranges::transform(total, counts, total.begin(), std::plus<>());
    };
    pass.reduceOnCpu = [&](std::uint64_t chunk) {
        simd::BinCounter counter(plan, pass.chunks.at(chunk).count);
        forEachPieceOf(elements, pass.chunks.at(chunk),
                       [&](const void* piece, std::size_t count) { counter.add(elements.dtype(), piece, count); });
        pass.addCounts(counter.counts());
    };
    reduceChunks(pass, stop);
    return total;
}

PairTotals ChunkReducer::differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                                     const std::stop_token& stop)
{
    return sumPair(a, b, rowLength, nullptr, stop);
}

PairTotals ChunkReducer::sumPair(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                                 ColumnErrors* columns, const std::stop_token& stop)
{
    assert(a.size() == b.size() && "the elements are paired by position");
    assert(rowLength != 0 && a.size() % rowLength == 0 && "the streams hold whole rows");
    Pass pass{PassKind::Differences, Chunks(a, b, rowLength, m_chunkBytes), &a, &b, rowLength};
    const bool holdWholeRows = pass.chunks.holdWholeRows();
    PairTotals totals;
    std::uint64_t merged = 0;
    InOrder<PairTotals> parts([&](const PairTotals& part) {
        if (!holdWholeRows)
            return totals.append(part.sums, pass.chunks.at(merged++).end() % rowLength == 0);
        totals.sums.append(part.sums);
        totals.rows.merge(part.rows);
    });
    pass.reduceOnCpu = [&](std::uint64_t chunk) {
        parts.add(chunk, sumChunkOnCpu(a, b, pass.chunks.at(chunk), {rowLength, holdWholeRows}, columns));
    };
    pass.addFloatRuns = [&](std::uint64_t chunk, std::span<const FloatRun> runs) {
        const bool areSound = std::ranges::all_of(runs, &FloatRun::isSound);
        if (areSound)
            parts.add(chunk, totalsOfRuns(runs, pass.chunks.at(chunk), {rowLength, holdWholeRows}));
        return areSound;
    };
    reduceChunks(pass, stop);
    return totals;
}

} // namespace tl
