#include "model/compare/pair_sums.h"

#include "model/reduce/simd_kernels.h"
#include "model/tensor/decode.h"

#include <complex>

namespace tl {
namespace {

using Exact = std::complex<long double>;

bool fitsDoubleLanes(DType dtype)
{
    return !isComplex(dtype) && dtype != DType::I64 && dtype != DType::U64;
}

/// A `long double` holds every 64-bit integer.
Exact exactValue(const DecodedBlock& block, std::size_t index)
{
    if (block.dtype == DType::I64)
        return static_cast<long double>(reinterpret_cast<const std::int64_t*>(block.elements)[index]);
    if (block.dtype == DType::U64)
        return static_cast<long double>(reinterpret_cast<const std::uint64_t*>(block.elements)[index]);
    return isComplex(block.dtype) ? Exact(block.values[2 * index], block.values[2 * index + 1])
                                  : Exact(block.values[index]);
}

bool same(long double a, long double b)
{
    return a == b || (std::isnan(a) && std::isnan(b));
}

long double dot(Exact a, Exact b)
{
    return a.real() * b.real() + a.imag() * b.imag();
}

PairSums sumOneByOne(const DecodedBlock& a, const DecodedBlock& b, std::size_t first, std::size_t count,
                     std::uint64_t origin)
{
    PairSums sums;
    for (std::size_t i = first; i < first + count; ++i) {
        const Exact x = exactValue(a, i);
        const Exact y = exactValue(b, i);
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

} // namespace

void PairSums::append(const PairSums& later)
{
    aa += later.aa;
    bb += later.bb;
    ab += later.ab;
    squaredError += later.squaredError;
    absoluteError += later.absoluteError;
    if (later.largestError > largestError) {
        largestError = later.largestError;
        largestErrorAt = later.largestErrorAt;
    }
    compared += later.compared;
    nonFiniteDifferences += later.nonFiniteDifferences;
}

void DecodedBlock::load(const std::byte* from, std::size_t count)
{
    elements = from;
    values.resize(isComplex(dtype) ? 2 * count : count);
    decode(dtype, from, count, values.data());
}

PairSums sumPair(const DecodedBlock& a, const DecodedBlock& b, std::size_t first, std::size_t count,
                 std::uint64_t origin, double errorToBeat)
{
    if (!fitsDoubleLanes(a.dtype) || !fitsDoubleLanes(b.dtype))
        return sumOneByOne(a, b, first, count, origin);
    const simd::DifferenceSums sums = simd::differenceSums(&a.values[first], &b.values[first], count);
    if (!isTrustworthy(sums, a.dtype == DType::F64 || b.dtype == DType::F64))
        return sumOneByOne(a, b, first, count, origin);
    std::size_t place = first;
    while (sums.largestError > errorToBeat && std::abs(b.values[place] - a.values[place]) != sums.largestError)
        ++place;
    return {sums.aa, sums.bb, sums.ab, sums.squaredError, sums.absoluteError, sums.largestError, origin + place, count};
}

} // namespace tl
