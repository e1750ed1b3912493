#pragma once

#include "model/reduce/moments.h"
#include "model/tensor/dtype.h"

#include <cmath>

/// The one arithmetic of sums, which gives the same bits on every processor and on a GPU.
///
/// Element `i` of a run is added to lane `i % lanes`, as far as the run fills whole rounds of the lanes. The upper half
/// of the lanes is then added to the lower half until one is left, and the remaining elements are added to that one by
/// one. No multiplication is fused with an addition. Runs are merged in order.
namespace tl {

inline constexpr unsigned doubleLanes = 16;
inline constexpr unsigned floatLanes = 32;
inline constexpr unsigned momentRunElements = 2048;

/// The first finite element of a run, from which the distances of the others are summed.
struct Pivot {
    template <class T>
    TL_HOST_DEVICE explicit Pivot(T element) : value(static_cast<double>(element)), rest(distanceFrom(value, element))
    {
    }

    template <class T>
    TL_HOST_DEVICE double distanceOf(T element) const
    {
        return distanceFrom(value, element) - rest;
    }

    /// Completes the moments of a run, whose counts are set.
    TL_HOST_DEVICE void setSums(Moments& moments, double sum, double sumOfSquares) const
    {
        if (moments.finite == 0)
            return;
        const double mean = sum / static_cast<double>(moments.finite);
        moments.pivot = value;
        moments.offset = mean + rest;
        moments.squares = sumOfSquares - sum * mean;
    }

    double value;
    /// What `value` lacks of a 64-bit integer.
    double rest;
};

/// Over one run of a pair.
template <class Float>
struct DifferenceSums {
    Float aa = 0;
    Float bb = 0;
    Float ab = 0;
    Float squaredError = 0;
    Float absoluteError = 0;

    TL_HOST_DEVICE void add(Float a, Float b)
    {
        const Float error = b > a ? b - a : a - b;
        merge({a * a, b * b, a * b, error * error, error});
    }

    TL_HOST_DEVICE void merge(const DifferenceSums& other)
    {
        aa += other.aa;
        bb += other.bb;
        ab += other.ab;
        squaredError += other.squaredError;
        absoluteError += other.absoluteError;
    }
};

constexpr bool fitsFloatLanes(DType dtype)
{
    return dtype == DType::BF16 || dtype == DType::F16 || dtype == DType::F32;
}

/// Shorter rows would leave most lanes empty. They are summed in F64, as other dtypes are, and only by the CPU.
inline constexpr std::uint64_t shortestRowForFloatLanes = 64;

constexpr bool isSummedInFloats(DType a, DType b, std::uint64_t rowLength)
{
    return fitsFloatLanes(a) && fitsFloatLanes(b) && rowLength >= shortestRowForFloatLanes;
}

/// A run of a pair that was summed in F32.
struct FloatRun {
    /// A sum of squares above this has lost nothing that matters to underflow.
    static constexpr float smallestSoundSum = 0x1p-100F;

    DifferenceSums<float> sums;
    /// Counted from the start of the run.
    std::uint32_t largestErrorAt = 0;
    /// Not rounded to F32.
    double largestError = 0;
    /// Each fills four bytes, so that a device leaves no padding unwritten.
    std::uint32_t isAllZeroA = 0;
    std::uint32_t isAllZeroB = 0;

    /// False where NaN or Inf got in, or squares overflowed or vanished. Such a run is summed again in F64.
    bool isSound() const
    {
        return std::isfinite(sums.aa + sums.bb + sums.squaredError) &&
               (sums.aa >= smallestSoundSum || isAllZeroA != 0) && (sums.bb >= smallestSoundSum || isAllZeroB != 0) &&
               (sums.squaredError >= smallestSoundSum || largestError == 0);
    }

    /// If not, `sums.ab` need not be set.
    bool needsProducts() const { return 4 * sums.squaredError > sums.aa; }

    DifferenceSums<double> widened() const
    {
        DifferenceSums<double> wide{sums.aa, sums.bb, sums.ab, sums.squaredError, sums.absoluteError};
        // For close sides this cancels the rounding of the other sums, so a cosine near 1 keeps its last digits.
        if (!needsProducts())
            wide.ab = (wide.aa + wide.bb - wide.squaredError) / 2;
        return wide;
    }
};

} // namespace tl
