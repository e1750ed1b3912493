#include "model/reduce/cpu_differences.h"

#include "model/core/arithmetic.h"
#include "model/reduce/simd_kernels.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include <complex>
#include <vector>

namespace tl {
namespace {

constexpr std::uint64_t pairChunkElements = 1 << 20;
/// Small enough to stay in the cache between being read and being summed.
constexpr std::size_t pairPieceElements = 1 << 16;
constexpr std::size_t runElements = 2048;

using Exact = std::complex<long double>;

/// Some elements of one side, as they are stored.
class Run {
public:
    Run(DType dtype, const std::byte* elements, std::size_t count, std::vector<double>& buffer)
        : m_dtype(dtype), m_elements(elements), m_count(count), m_buffer(buffer)
    {
    }

    bool fitsLanes() const { return !isComplex(m_dtype) && m_dtype != DType::I64 && m_dtype != DType::U64; }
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

    /// A `long double` holds every 64-bit integer.
    Exact exact(std::size_t index)
    {
        if (m_dtype == DType::I64)
            return static_cast<long double>(reinterpret_cast<const std::int64_t*>(m_elements)[index]);
        if (m_dtype == DType::U64)
            return static_cast<long double>(reinterpret_cast<const std::uint64_t*>(m_elements)[index]);
        return isComplex(m_dtype) ? Exact(values()[2 * index], values()[2 * index + 1]) : Exact(values()[index]);
    }

private:
    DType m_dtype;
    const std::byte* m_elements;
    std::size_t m_count;
    std::vector<double>& m_buffer;
    bool m_isDecoded = false;
};

PairSums sumOneByOne(Run& a, Run& b, std::size_t count, std::uint64_t origin)
{
    const auto same = [](long double x, long double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
    const auto dot = [](Exact x, Exact y) { return x.real() * y.real() + x.imag() * y.imag(); };
    PairSums sums;
    for (std::size_t i = 0; i < count; ++i) {
        const Exact x = a.exact(i);
        const Exact y = b.exact(i);
        if (!std::isfinite(x.real()) || !std::isfinite(x.imag()) || !std::isfinite(y.real()) ||
            !std::isfinite(y.imag())) {
            sums.nonFiniteDifferences += same(x.real(), y.real()) && same(x.imag(), y.imag()) ? 0 : 1;
            continue;
        }
        const long double squared = dot(y - x, y - x);
        const long double error = std::sqrt(squared);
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
PairSums sumRun(Run a, Run b, std::size_t count, std::uint64_t origin, double errorToBeat)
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

PairTotals sumChunk(const ElementStream& a, const ElementStream& b, std::uint64_t begin, std::uint64_t end,
                    std::uint64_t rowLength)
{
    const std::size_t step = a.prefersLargeReads() || b.prefersLargeReads() ? pairChunkElements : pairPieceElements;
    const std::size_t widthA = elementBytes(a.dtype());
    const std::size_t widthB = elementBytes(b.dtype());
    thread_local Scratch scratchA;
    thread_local Scratch scratchB;
    thread_local std::vector<double> bufferA(2 * runElements);
    thread_local std::vector<double> bufferB(2 * runElements);
    PairTotals totals;
    for (std::uint64_t first = begin; first < end; first += step) {
        const std::size_t count = std::min<std::uint64_t>(step, end - first);
        std::byte* pieceA = scratchA.take(count * widthA);
        std::byte* pieceB = scratchB.take(count * widthB);
        a.read(first, count, pieceA);
        b.read(first, count, pieceB);
        for (std::size_t done = 0; done < count;) {
            const std::uint64_t leftInRow = rowLength - (first + done) % rowLength;
            const std::size_t size = std::min<std::uint64_t>({leftInRow, count - done, runElements});
            totals.append(sumRun({a.dtype(), pieceA + done * widthA, size, bufferA},
                                 {b.dtype(), pieceB + done * widthB, size, bufferB}, size, first + done,
                                 totals.sums.largestError),
                          size == leftInRow && rowLength <= pairChunkElements);
            done += size;
        }
    }
    return totals;
}

} // namespace

PairTotals sumDifferencesOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                               const std::stop_token& stop)
{
    // A band is as many whole rows as fit a chunk, or one row of several chunks.
    const std::uint64_t bandLength = std::max<std::uint64_t>(pairChunkElements / rowLength, 1) * rowLength;
    const std::uint64_t chunksPerBand = divideRoundingUp(bandLength, pairChunkElements);
    const auto sumOne = [&](std::uint64_t chunk) {
        const std::uint64_t band = chunk / chunksPerBand * bandLength;
        const std::uint64_t begin = band + chunk % chunksPerBand * pairChunkElements;
        return sumChunk(a, b, begin, std::min({begin + pairChunkElements, band + bandLength, a.size()}), rowLength);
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
