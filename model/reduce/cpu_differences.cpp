#include "model/reduce/cpu_differences.h"

#include "model/core/arithmetic.h"
#include "model/reduce/exact_value.h"
#include "model/reduce/simd_kernels.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include <cassert>
#include <utility>
#include <vector>

namespace tl {
namespace {

constexpr std::uint64_t pairChunkElements = 1 << 20;
/// Small enough to stay in the cache between being read and being summed.
constexpr std::size_t pairPieceElements = 1 << 16;
constexpr std::size_t runElements = 2048;

/// Some elements of one side, as they are stored.
class Run {
public:
    Run(DType dtype, const std::byte* elements, std::size_t count, std::vector<double>& buffer)
        : m_dtype(dtype), m_elements(elements), m_count(count), m_buffer(buffer)
    {
    }

    bool fitsLanes() const { return !isComplex(m_dtype) && !isWideInteger(m_dtype); }
    bool isF64() const { return m_dtype == DType::F64; }

    simd::Lanes lanes()
    {
        const bool loadsDirectly = m_dtype == DType::BF16 || m_dtype == DType::F32 || isF64();
        return loadsDirectly ? simd::Lanes{m_dtype, m_elements} : simd::Lanes{DType::F64, values()};
    }

    const double* values()
    {
        if (!std::exchange(m_isDecoded, true))
            decode(m_dtype, m_elements, m_count, m_buffer.data());
        return m_buffer.data();
    }

    ExactValue exact(std::size_t index) { return exactValueAt(index, m_dtype, m_elements, values()); }

private:
    DType m_dtype;
    const std::byte* m_elements;
    std::size_t m_count;
    std::vector<double>& m_buffer;
    bool m_isDecoded = false;
};

PairSums sumOneByOne(Run& a, Run& b, std::size_t count, std::uint64_t origin)
{
    const auto dot = [](const ExactValue& x, const ExactValue& y) {
        return static_cast<long double>(x.real) * y.real + static_cast<long double>(x.imaginary) * y.imaginary;
    };
    PairSums sums;
    for (std::size_t i = 0; i < count; ++i) {
        const ExactValue x = a.exact(i);
        const ExactValue y = b.exact(i);
        if (!x.isFinite() || !y.isFinite()) {
            sums.nonFiniteDifferences += x.isSameAs(y) ? 0 : 1;
            continue;
        }
        const auto real = realDifference<long double>(x, y);
        const long double imaginary = static_cast<long double>(y.imaginary) - x.imaginary;
        const long double squared = real * real + imaginary * imaginary;
        const long double error = imaginary == 0 ? std::abs(real) : std::hypot(real, imaginary);
        sums.append({dot(x, x), dot(y, y), dot(x, y), squared, error, static_cast<double>(error), origin + i, 1});
    }
    return sums;
}

/// False where NaN or Inf got in, or squares of F64 values overflowed or vanished.
bool isTrustworthy(const simd::DifferenceSums& sums, bool hasF64)
{
    constexpr double tiny = 1e-250;
    const bool vanishes = std::min(sums.aa, sums.bb) < tiny || (sums.largestError != 0 && sums.squaredError < tiny);
    return std::isfinite(sums.aa + sums.bb + sums.squaredError) && !(hasF64 && vanishes);
}

/// The place of the largest error is only looked for if that exceeds `errorToBeat`.
PairSums sumRun(Run& a, Run& b, std::size_t count, std::uint64_t origin, double errorToBeat)
{
    if (!a.fitsLanes() || !b.fitsLanes())
        return sumOneByOne(a, b, count, origin);
    const simd::DifferenceSums sums = simd::differenceSums(a.lanes(), b.lanes(), count);
    if (!isTrustworthy(sums, a.isF64() || b.isF64()))
        return sumOneByOne(a, b, count, origin);
    std::size_t place = 0;
    while (sums.largestError > errorToBeat && std::abs(b.values()[place] - a.values()[place]) != sums.largestError)
        ++place;
    return {sums.aa, sums.bb, sums.ab, sums.squaredError, sums.absoluteError, sums.largestError, origin + place, count};
}

void addToColumns(const double* a, const double* b, std::span<double> columns)
{
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const double error = b[i] - a[i];
        columns[i] += std::isfinite(error) ? error : 0;
    }
}

/// Hands out the pieces of a range of a stream in order.
class PieceReader {
public:
    PieceReader(const ElementStream& elements, std::uint64_t begin, std::uint64_t end, Scratch& scratch)
        : m_elements(elements), m_begin(begin), m_scratch(scratch)
    {
        if (elements.prefersOneRead())
            m_whole = read(begin, end - begin);
    }

    const std::byte* piece(std::uint64_t first, std::size_t count)
    {
        return m_whole != nullptr ? m_whole + (first - m_begin) * elementBytes(m_elements.dtype()) : read(first, count);
    }

private:
    const std::byte* read(std::uint64_t first, std::size_t count)
    {
        std::byte* bytes = m_scratch.take(count * elementBytes(m_elements.dtype()));
        m_elements.read(first, count, bytes);
        return bytes;
    }

    const ElementStream& m_elements;
    std::uint64_t m_begin;
    Scratch& m_scratch;
    const std::byte* m_whole = nullptr;
};

/// Calls `take(sums, endsRow)` for each run of elements, which lies within one row. Unless `columns` is empty, it
/// gains the sums of B − A from the column of `begin` on.
template <class Take>
void sumRuns(const ElementStream& a, const ElementStream& b, std::uint64_t begin, std::uint64_t end,
             std::uint64_t rowLength, std::span<double> columns, Take take)
{
    const std::size_t widthA = elementBytes(a.dtype());
    const std::size_t widthB = elementBytes(b.dtype());
    thread_local Scratch scratchA;
    thread_local Scratch scratchB;
    thread_local std::vector<double> bufferA(2 * runElements);
    thread_local std::vector<double> bufferB(2 * runElements);
    PieceReader readerA(a, begin, end, scratchA);
    PieceReader readerB(b, begin, end, scratchB);
    double largestError = 0;
    for (std::uint64_t first = begin; first < end; first += pairPieceElements) {
        const std::size_t count = std::min<std::uint64_t>(pairPieceElements, end - first);
        const std::byte* pieceA = readerA.piece(first, count);
        const std::byte* pieceB = readerB.piece(first, count);
        for (std::size_t done = 0; done < count;) {
            const std::uint64_t leftInRow = rowLength - (first + done) % rowLength;
            const std::size_t size = std::min<std::uint64_t>({leftInRow, count - done, runElements});
            Run runA(a.dtype(), pieceA + done * widthA, size, bufferA);
            Run runB(b.dtype(), pieceB + done * widthB, size, bufferB);
            const PairSums run = sumRun(runA, runB, size, first + done, largestError);
            if (!columns.empty() && run.largestError != 0)
                addToColumns(runA.values(), runB.values(), columns.subspan((first + done - begin) % rowLength, size));
            largestError = std::max(largestError, run.largestError);
            take(run, size == leftInRow);
            done += size;
        }
    }
}

PairTotals sumChunk(const ElementStream& a, const ElementStream& b, std::uint64_t begin, std::uint64_t end,
                    std::uint64_t rowLength, ColumnErrors* columns)
{
    PairTotals totals;
    std::vector<double> columnSums(columns != nullptr ? std::min(rowLength, end - begin) : 0);
    sumRuns(a, b, begin, end, rowLength, columnSums,
            [&](const PairSums& run, bool endsRow) { totals.append(run, endsRow && rowLength <= pairChunkElements); });
    if (columns != nullptr)
        columns->add(begin % rowLength, columnSums);
    return totals;
}

} // namespace

TileSums sumTileOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength, bool holdsWholeRows,
                      std::span<double> columns)
{
    TileSums tile;
    sumRuns(a, b, 0, a.size(), rowLength, columns, [&](const PairSums& run, bool endsRow) {
        tile.totals.append(run, endsRow && holdsWholeRows);
        if (endsRow && !holdsWholeRows)
            tile.rowParts.push_back(std::exchange(tile.totals.openRow, {}));
    });
    return tile;
}

PairTotals sumDifferencesOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                               const std::stop_token& stop, ColumnErrors* columns)
{
    assert(a.size() == b.size() && "the elements are paired by position");
    assert(rowLength != 0 && a.size() % rowLength == 0 && "the streams hold whole rows");
    // A band is as many whole rows as fit a chunk, or one row of several chunks.
    const std::uint64_t bandLength = std::max<std::uint64_t>(pairChunkElements / rowLength, 1) * rowLength;
    const std::uint64_t chunksPerBand = divideRoundingUp(bandLength, pairChunkElements);
    const auto sumOne = [&](std::uint64_t chunk) {
        const std::uint64_t band = chunk / chunksPerBand * bandLength;
        const std::uint64_t begin = band + chunk % chunksPerBand * pairChunkElements;
        return sumChunk(a, b, begin, std::min({begin + pairChunkElements, band + bandLength, a.size()}), rowLength,
                        columns);
    };
    PairTotals totals;
    std::uint64_t merged = 0;
    parallelInOrder(divideRoundingUp(a.size(), bandLength) * chunksPerBand, stop, sumOne, [&](const PairTotals& part) {
        if (chunksPerBand > 1)
            return totals.append(part.sums, ++merged % chunksPerBand == 0);
        totals.sums.append(part.sums);
        totals.rows.merge(part.rows);
    });
    return totals;
}

} // namespace tl
