#include "model/compare/pair_metrics.h"

#include "model/compare/pair_sums.h"
#include "model/compare/row_errors.h"
#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"

#include <cmath>

namespace tl {
namespace {

constexpr std::uint64_t chunkElements = 1 << 20;
constexpr std::size_t pieceElements = 1 << 16;
constexpr std::size_t blockElements = 1024;

Shape squeezed(Shape shape)
{
    std::erase(shape, 1);
    return shape;
}

bool survivesRounding(double value, DType dtype, double expected)
{
    const double rounded = roundTo(dtype, value);
    return rounded == expected || (std::isnan(rounded) && std::isnan(expected));
}

/// Most data fails each test within a few values, after which it is no longer made.
void narrowDown(ValueGrain& grain, const DecodedBlock& block)
{
    const auto allFit = [&](DType dtype) {
        return block.dtype == dtype || std::ranges::all_of(block.values, [dtype](double value) {
                   return survivesRounding(value, dtype, value);
               });
    };
    const auto isWhole = [](double value) { return std::isnan(value) || value == std::trunc(value); };
    if (!isFloat(block.dtype))
        return;
    grain.wholeNumbers = grain.wholeNumbers && std::ranges::all_of(block.values, isWhole);
    grain.fitsBf16 = grain.fitsBf16 && allFit(DType::BF16);
    grain.fitsF16 = grain.fitsF16 && block.dtype != DType::BF16 && allFit(DType::F16);
}

ValueGrain both(const ValueGrain& a, const ValueGrain& b)
{
    return {a.wholeNumbers && b.wholeNumbers, a.fitsBf16 && b.fitsBf16, a.fitsF16 && b.fitsF16};
}

bool roundsTo(const DecodedBlock& wide, const DecodedBlock& narrow)
{
    return std::ranges::equal(wide.values, narrow.values,
                              [&](double x, double y) { return survivesRounding(x, narrow.dtype, y); });
}

/// All that is known after some consecutive chunks.
struct Tally {
    PairSums sums;
    RowErrors rows;
    /// The start of a row that is longer than a chunk, and whether the row ends here.
    PairSums openRow;
    bool endsRow = false;
    ValueGrain grainA;
    ValueGrain grainB;
    bool aRoundsToB = false;
    bool bRoundsToA = false;

    void closeRow()
    {
        rows.add(openRow.aa, openRow.squaredError);
        openRow = {};
    }

    void append(const Tally& later)
    {
        sums.append(later.sums);
        rows.merge(later.rows);
        openRow.append(later.openRow);
        if (later.endsRow)
            closeRow();
        grainA = both(grainA, later.grainA);
        grainB = both(grainB, later.grainB);
        aRoundsToB = aRoundsToB && later.aRoundsToB;
        bRoundsToA = bRoundsToA && later.bRoundsToA;
    }
};

/// Cuts a pair into chunks of whole rows, or of parts of one long row, and tallies them.
class PairPass {
public:
    PairPass(const Tensor& a, const Tensor& b)
        : m_a(a),
          m_b(b),
          m_readerA(open(a)),
          m_readerB(open(b)),
          m_rowLength(squeezed(a.shape).empty() ? 1 : std::max<std::uint64_t>(squeezed(a.shape).back(), 1)),
          m_bandLength(std::max<std::uint64_t>(chunkElements / m_rowLength, 1) * m_rowLength),
          m_chunksPerBand(divideRoundingUp(m_bandLength, chunkElements))
    {
    }

    std::uint64_t chunkCount() const { return divideRoundingUp(m_readerA.size(), m_bandLength) * m_chunksPerBand; }

    Tally emptyTally() const
    {
        const bool cast = isFloat(m_a.dtype) && isFloat(m_b.dtype) && m_a.dtype != m_b.dtype;
        return {.aRoundsToB = cast && info(m_a.dtype).bits >= info(m_b.dtype).bits,
                .bRoundsToA = cast && info(m_b.dtype).bits >= info(m_a.dtype).bits};
    }

    Tally tallyChunk(std::uint64_t chunk, Progress& progress) const
    {
        const std::uint64_t band = chunk / m_chunksPerBand * m_bandLength;
        const std::uint64_t begin = band + chunk % m_chunksPerBand * chunkElements;
        const std::uint64_t end = std::min({begin + chunkElements, band + m_bandLength, m_readerA.size()});
        // A strided tensor is read best in large tiles, a contiguous one in pieces that stay in the cache.
        const std::size_t step = m_a.isContiguous() && m_b.isContiguous() ? pieceElements : chunkElements;
        thread_local Scratch scratchA;
        thread_local Scratch scratchB;
        DecodedBlock blockA{m_a.dtype};
        DecodedBlock blockB{m_b.dtype};
        Tally tally = emptyTally();
        for (std::uint64_t first = begin; first < end; first += step) {
            const std::size_t count = std::min<std::uint64_t>(step, end - first);
            const std::byte* pieceA = read(m_a, m_readerA, first, count, scratchA);
            const std::byte* pieceB = read(m_b, m_readerB, first, count, scratchB);
            for (std::size_t done = 0; done < count; done += blockElements) {
                const std::size_t size = std::min(blockElements, count - done);
                blockA.load(pieceA + done * elementBytes(m_a.dtype), size);
                blockB.load(pieceB + done * elementBytes(m_b.dtype), size);
                tallyBlock(blockA, blockB, first + done, size, tally);
            }
        }
        progress.advance(end - begin);
        return tally;
    }

private:
    static TensorReader open(const Tensor& tensor)
    try {
        return TensorReader(tensor);
    } catch (const Error& error) {
        throw tensor.blame(error);
    }

    static const std::byte* read(const Tensor& tensor, const TensorReader& reader, std::uint64_t first,
                                 std::size_t count, Scratch& scratch)
    try {
        std::byte* elements = scratch.take(count * elementBytes(tensor.dtype));
        reader.read(first, count, elements);
        return elements;
    } catch (const Error& error) {
        throw tensor.blame(error);
    }

    void tallyBlock(const DecodedBlock& a, const DecodedBlock& b, std::uint64_t origin, std::size_t size,
                    Tally& tally) const
    {
        narrowDown(tally.grainA, a);
        narrowDown(tally.grainB, b);
        tally.aRoundsToB = tally.aRoundsToB && roundsTo(a, b);
        tally.bRoundsToA = tally.bRoundsToA && roundsTo(b, a);
        for (std::size_t done = 0; done < size;) {
            const std::uint64_t leftInRow = m_rowLength - (origin + done) % m_rowLength;
            const std::size_t count = std::min<std::uint64_t>(leftInRow, size - done);
            const PairSums run = sumPair(a, b, done, count, origin, tally.sums.largestError);
            tally.sums.append(run);
            tally.openRow.append(run);
            if (count == leftInRow && m_chunksPerBand == 1)
                tally.closeRow();
            else if (count == leftInRow)
                tally.endsRow = true;
            done += count;
        }
    }

    const Tensor& m_a;
    const Tensor& m_b;
    TensorReader m_readerA;
    TensorReader m_readerB;
    std::uint64_t m_rowLength;
    /// Elements in as many whole rows as fit a chunk, or in one row.
    std::uint64_t m_bandLength;
    std::uint64_t m_chunksPerBand;
};

} // namespace

bool shapesAgree(const Shape& a, const Shape& b)
{
    return squeezed(a) == squeezed(b);
}

PairMetrics measurePair(const Tensor& a, const Tensor& b, Progress& progress, const std::stop_token& stop)
{
    const PairPass pass(a, b);
    Tally total = pass.emptyTally();
    parallelInOrder(
        pass.chunkCount(), stop, [&](std::uint64_t chunk) { return pass.tallyChunk(chunk, progress); },
        [&](const Tally& part) { total.append(part); });

    const PairSums& sums = total.sums;
    const auto count = static_cast<long double>(sums.compared);
    const auto root = [](long double squared, long double scale) {
        return static_cast<double>(std::sqrt(errorRatio(squared, scale)));
    };
    return {
        .maxAbs = sums.largestError,
        .maxAbsIndex =
            sums.largestError == 0 ? std::nullopt : std::optional(unravelIndex(sums.largestErrorAt, a.shape)),
        .meanAbs = static_cast<double>(errorRatio(sums.absoluteError, count)),
        .rmse = root(sums.squaredError, count),
        .cosine = std::clamp(static_cast<double>(errorRatio(sums.ab, std::sqrt(sums.aa * sums.bb))), -1.0, 1.0),
        .relL2 = root(sums.squaredError, sums.aa),
        .worstRow = total.rows.worst(),
        .nonFiniteDifferences = sums.nonFiniteDifferences,
        .equalOnceCast = total.aRoundsToB || total.bRoundsToA,
        .rmsA = root(sums.aa, count),
        .rmsB = root(sums.bb, count),
        .grainA = total.grainA,
        .grainB = total.grainB,
    };
}

} // namespace tl
