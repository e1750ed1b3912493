#include "model/reduce/simd_moments.h"

#include "model/tensor/wide_types.h"

#include <algorithm>
#include <array>

// Highway compiles this file once per instruction set by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reduce/simd_moments.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// Only after those, so that each instruction set gets its own.
#include "model/reduce/simd_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tl::simd::HWY_NAMESPACE {
namespace {

struct DistanceSums {
    double sum = 0;
    double squares = 0;
};

template <class T>
DistanceSums sumDistances(const T* values, std::size_t count, double pivot)
{
    const Tag<double> d;
    const std::size_t whole = count / doubleLanes * doubleLanes;
    const auto pivots = hn::Set(d, pivot);
    LaneSums<double> sums;
    LaneSums<double> squares;
    for (std::size_t lane = 0; lane < doubleLanes; lane += 2 * hn::Lanes(d)) {
        auto sum0 = hn::Zero(d);
        auto sum1 = sum0;
        auto squares0 = sum0;
        auto squares1 = sum0;
        for (std::size_t i = lane; i < whole; i += doubleLanes) {
            const auto distance0 = hn::Sub(loadAs<double>(values + i), pivots);
            const auto distance1 = hn::Sub(loadAs<double>(values + i + hn::Lanes(d)), pivots);
            sum0 = hn::Add(sum0, distance0);
            sum1 = hn::Add(sum1, distance1);
            squares0 = hn::Add(squares0, hn::Mul(distance0, distance0));
            squares1 = hn::Add(squares1, hn::Mul(distance1, distance1));
        }
        hn::StoreU(sum0, d, &sums[lane]);
        hn::StoreU(sum1, d, &sums[lane + hn::Lanes(d)]);
        hn::StoreU(squares0, d, &squares[lane]);
        hn::StoreU(squares1, d, &squares[lane + hn::Lanes(d)]);
    }
    DistanceSums total{Neighbours<double>::total(sums), Neighbours<double>::total(squares)};
    for (std::size_t i = whole; i < count; ++i) {
        const double distance = values[i] - pivot;
        total.sum += distance;
        total.squares += distance * distance;
    }
    return total;
}

template <class T>
std::uint32_t countZeros(const T* values, std::size_t count)
{
    std::uint32_t zeros = 0;
    for (std::size_t i = 0; i < count; ++i)
        zeros += values[i] == 0 ? 1 : 0;
    return zeros;
}

/// The counts and extremes of values that are all finite. Needs `count > 0`.
template <class T>
Moments countFinite(const T* values, std::size_t count)
{
    T lowest = values[0];
    T highest = values[0];
    std::uint64_t zeros = 0;
    std::size_t done = 0;
    if constexpr (std::is_floating_point_v<T>) {
        const hn::ScalableTag<T> d;
        auto low = hn::Set(d, lowest);
        auto high = low;
        auto smallest = hn::Abs(low);
        for (; done + 2 * hn::Lanes(d) <= count; done += 2 * hn::Lanes(d)) {
            const auto x = hn::LoadU(d, values + done);
            const auto y = hn::LoadU(d, values + done + hn::Lanes(d));
            low = hn::Min(low, hn::Min(x, y));
            high = hn::Max(high, hn::Max(x, y));
            smallest = hn::Min(smallest, hn::Min(hn::Abs(x), hn::Abs(y)));
        }
        lowest = hn::GetLane(hn::MinOfLanes(d, low));
        highest = hn::GetLane(hn::MaxOfLanes(d, high));
        if (!hn::AllFalse(d, hn::Eq(smallest, hn::Zero(d))))
            zeros = countZeros(values, done);
    }
    for (; done < count; ++done) {
        lowest = std::min(lowest, values[done]);
        highest = std::max(highest, values[done]);
        zeros += values[done] == 0 ? 1 : 0;
    }
    return {.finite = count, .zeros = zeros, .minKey = sortKey(lowest), .maxKey = sortKey(highest)};
}

/// For integers, and for floats of which some are NaN or infinite. Those keep their lanes, at a distance of 0.
template <class T>
Moments momentsThroughDistances(const T* elements, std::size_t count)
{
    Moments moments;
    std::array<T, momentRunElements> finite;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
        if (std::is_integral_v<T> || !moments.countIfNotFinite(static_cast<double>(elements[i])))
            finite[kept++] = elements[i];
    }
    if (kept == 0)
        return moments;
    moments.merge(countFinite(finite.data(), kept));
    const Pivot pivot(finite[0]);
    std::array<double, momentRunElements> distances;
    for (std::size_t i = 0; i < count; ++i)
        distances[i] = std::isfinite(elements[i]) ? pivot.distanceOf(elements[i]) : 0;
    const DistanceSums sums = sumDistances(distances.data(), count, 0);
    pivot.setSums(moments, sums.sum, sums.squares);
    return moments;
}

template <class T>
Moments momentsOfRun(const T* elements, std::size_t count)
{
    if constexpr (std::is_floating_point_v<T>) {
        if (const DistanceSums sums = sumDistances(elements, count, elements[0]); std::isfinite(sums.sum)) {
            Moments moments = countFinite(elements, count);
            Pivot(elements[0]).setSums(moments, sums.sum, sums.squares);
            return moments;
        }
    }
    return momentsThroughDistances(elements, count);
}

void addRunsOfAnyType(DType dtype, const void* elements, std::size_t count, Moments& total)
{
    visitWideType(dtype, [&]<class T>(T) {
        for (std::size_t first = 0; first < count; first += momentRunElements)
            total.merge(momentsOfRun(static_cast<const T*>(elements) + first,
                                     std::min<std::size_t>(momentRunElements, count - first)));
    });
}

} // namespace
} // namespace tl::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tl::simd {

HWY_EXPORT(addRunsOfAnyType);

void addRuns(DType dtype, const void* elements, std::size_t count, Moments& total)
{
    HWY_DYNAMIC_DISPATCH(addRunsOfAnyType)(dtype, elements, count, total);
}

} // namespace tl::simd
#endif
