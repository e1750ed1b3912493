#include "model/reduce/cpu_differences.h"

#include "model/reduce/exact_value.h"
#include "model/reduce/pieces.h"
#include "model/reduce/simd_differences.h"
#include "model/tensor/decode.h"

#include <array>
#include <utility>

namespace tl {
namespace {

/// Some elements of one side, as they are stored.
class Run {
public:
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing the buffer would take longer than the sums.
    Run(DType dtype, const std::byte* elements, std::size_t count)
        : m_dtype(dtype), m_elements(elements), m_count(count)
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
            decode(m_dtype, m_elements, m_count, m_values.data());
        return m_values.data();
    }

    ExactValue exact(std::size_t index) { return exactValueAt(index, m_dtype, m_elements, values()); }

private:
    DType m_dtype;
    const std::byte* m_elements;
    std::size_t m_count;
    bool m_isDecoded = false;

    /// Two to a complex element.
    alignas(64) std::array<double, 2 * PairRuns::longest> m_values;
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
bool isTrustworthy(const simd::DoubleRun& run, bool hasF64)
{
    constexpr double tiny = 1e-250;
    const DifferenceSums<double>& sums = run.sums;
    const bool vanishes = std::min(sums.aa, sums.bb) < tiny || (run.largestError != 0 && sums.squaredError < tiny);
    return std::isfinite(sums.aa + sums.bb + sums.squaredError) && !(hasF64 && vanishes);
}

/// The place of the largest error is only looked for if that exceeds `errorToBeat`.
PairSums sumInDoubles(Run& a, Run& b, std::size_t count, std::uint64_t origin, double errorToBeat)
{
    if (!a.fitsLanes() || !b.fitsLanes())
        return sumOneByOne(a, b, count, origin);
    const simd::DoubleRun run = simd::sumInDoubles(a.lanes(), b.lanes(), count, errorToBeat);
    if (!isTrustworthy(run, a.isF64() || b.isF64()))
        return sumOneByOne(a, b, count, origin);
    const DifferenceSums<double>& sums = run.sums;
    return {
        sums.aa, sums.bb, sums.ab, sums.squaredError, sums.absoluteError, run.largestError, origin + run.largestErrorAt,
        count};
}

/// Adds up the runs of a chunk or a tile, in order. Those in F32 meet in F64 first, since a `long double` is slow.
class RunMerger {
public:
    /// `rowParts` gets the rows that are not whole, unless it is null.
    explicit RunMerger(Rows rows, std::vector<PairSums>* rowParts = nullptr) : m_rows(rows), m_rowParts(rowParts) {}

    double largestError() const { return m_totals.sums.largestError; }

    void add(const FloatRun& run, ElementRange place)
    {
        m_floatsOfRow.merge(run.widened());
        m_row.compared += place.count;
        m_totals.sums.compared += place.count;
        if (run.largestError > largestError()) {
            m_totals.sums.largestError = run.largestError;
            m_totals.sums.largestErrorAt = place.first + run.largestErrorAt;
        }
    }

    void add(const PairSums& run)
    {
        m_totals.sums.append(run);
        m_row.aa += run.aa;
        m_row.squaredError += run.squaredError;
        m_row.compared += run.compared;
        m_rowHasDoubles = true;
    }

    void endRow()
    {
        long double aa = m_floatsOfRow.aa;
        long double squaredError = m_floatsOfRow.squaredError;
        if (std::exchange(m_rowHasDoubles, false)) {
            aa += std::exchange(m_row.aa, 0);
            squaredError += std::exchange(m_row.squaredError, 0);
        }
        const std::uint64_t compared = std::exchange(m_row.compared, 0);
        if (m_rows.areWhole)
            m_totals.rows.add(aa, squaredError, compared == 0);
        else if (m_rowParts != nullptr)
            m_rowParts->push_back({.aa = aa, .squaredError = squaredError, .compared = compared});
        m_floats.merge(std::exchange(m_floatsOfRow, {}));
    }

    PairTotals finish()
    {
        m_floats.merge(m_floatsOfRow);
        m_totals.sums.append({m_floats.aa, m_floats.bb, m_floats.ab, m_floats.squaredError, m_floats.absoluteError});
        return std::move(m_totals);
    }

private:
    Rows m_rows;
    std::vector<PairSums>* m_rowParts;
    PairTotals m_totals;
    DifferenceSums<double> m_floats;
    DifferenceSums<double> m_floatsOfRow;
    /// Only what `RowErrors` needs, and without `m_floatsOfRow`.
    PairSums m_row;
    bool m_rowHasDoubles = false;
};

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
    PieceReader(const ElementStream& elements, ElementRange range, Scratch& scratch)
        : m_elements(elements),
          m_first(range.first),
          m_scratch(scratch),
          m_whole(elements.prefersOneRead() ? readPiece(elements, range, scratch) : nullptr)
    {
    }

    const std::byte* read(ElementRange piece)
    {
        if (m_whole == nullptr)
            return readPiece(m_elements, piece, m_scratch);
        return m_whole + (piece.first - m_first) * elementBytes(m_elements.dtype());
    }

private:
    const ElementStream& m_elements;
    std::uint64_t m_first;
    Scratch& m_scratch;
    const std::byte* m_whole;
};

/// Whole runs, from `first` on.
ElementRange pieceFrom(std::uint64_t first, std::uint64_t end, std::size_t widerElement, PairRuns cuts)
{
    const std::uint64_t reach = first + pieceBytes() / widerElement;
    return {first, (reach >= end ? end : cuts.beginOf(cuts.holding(reach))) - first};
}

/// Unless `columns` is empty, it gains the sums of B − A from the column where the range begins.
PairTotals sumRange(const ElementStream& a, const ElementStream& b, ElementRange range, std::uint64_t rowLength,
                    std::span<double> columns, RunMerger merger)
{
    thread_local Scratch scratchOfB;
    thread_local std::vector<FloatRun> floatRuns;
    PieceReader readerA(a, range, scratchForPieces());
    PieceReader readerB(b, range, scratchOfB);
    const DType typeA = a.dtype();
    const DType typeB = b.dtype();
    const PairRuns cuts{rowLength};
    const bool triesFloats = isSummedInFloats(typeA, typeB, rowLength);
    for (ElementRange piece{range.first}; piece.end() < range.end();) {
        piece = pieceFrom(piece.end(), range.end(), std::max(elementBytes(typeA), elementBytes(typeB)), cuts);
        const std::byte* pieceA = readerA.read(piece);
        const std::byte* pieceB = readerB.read(piece);
        const ComputingScope computing;
        if (triesFloats) {
            floatRuns.resize(cuts.countIn(piece.first, piece.count));
            simd::sumInFloats({typeA, pieceA}, {typeB, pieceB}, piece, cuts, merger.largestError(), floatRuns.data());
        }
        std::size_t number = 0;
        for (RunWalk walk(piece, cuts); !walk.hasEnded(); walk.next(), ++number) {
            const ElementRange place = walk.run();
            Run runA(typeA, pieceA + (place.first - piece.first) * elementBytes(typeA), place.count);
            Run runB(typeB, pieceB + (place.first - piece.first) * elementBytes(typeB), place.count);
            const bool isSound = triesFloats && floatRuns[number].isSound();
            if (isSound)
                merger.add(floatRuns[number], place);
            else
                merger.add(sumInDoubles(runA, runB, place.count, place.first, merger.largestError()));
            if (!columns.empty() && !(isSound && floatRuns[number].largestError == 0))
                addToColumns(runA.values(), runB.values(),
                             columns.subspan((place.first - range.first) % rowLength, place.count));
            if (walk.endsRow())
                merger.endRow();
        }
    }
    return merger.finish();
}

} // namespace

PairTotals sumChunkOnCpu(const ElementStream& a, const ElementStream& b, ElementRange chunk, Rows rows,
                         ColumnErrors* columns)
{
    std::vector<double> columnSums(columns != nullptr ? std::min<std::uint64_t>(rows.length, chunk.count) : 0);
    PairTotals totals = sumRange(a, b, chunk, rows.length, columnSums, RunMerger(rows));
    if (columns != nullptr)
        columns->add(chunk.first % rows.length, columnSums);
    return totals;
}

PairTotals totalsOfRuns(std::span<const FloatRun> runs, ElementRange chunk, Rows rows)
{
    RunMerger merger(rows);
    RunWalk walk(chunk, {rows.length});
    for (const FloatRun& run : runs) {
        merger.add(run, walk.run());
        if (walk.endsRow())
            merger.endRow();
        walk.next();
    }
    return merger.finish();
}

TileSums sumTileOnCpu(const ElementStream& a, const ElementStream& b, Rows rows, std::span<double> columns)
{
    TileSums tile;
    tile.totals = sumRange(a, b, {0, a.size()}, rows.length, columns, RunMerger(rows, &tile.rowParts));
    return tile;
}

} // namespace tl
