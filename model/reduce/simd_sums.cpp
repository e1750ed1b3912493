#include "model/reduce/simd_sums.h"

#include "model/tensor/wide_types.h"

#include <algorithm>
#include <array>
#include <bit>

// Highway compiles this file once per instruction set by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reduce/simd_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tl::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Float>
constexpr std::size_t laneCount = std::is_same_v<Float, float> ? floatLanes : doubleLanes;
/// Two of these vectors never hold more than the lanes. Narrower ones go over a run several times.
template <class Float>
using Tag = hn::CappedTag<Float, laneCount<Float> / 2>;
template <class Float>
using LaneSums = std::array<Float, laneCount<Float>>;

/// An element of 16 bits is BF16.
template <class Float, class T>
HWY_INLINE hn::Vec<Tag<Float>> loadAs(const T* elements)
{
    const hn::Rebind<T, Tag<Float>> stored;
    const hn::Rebind<float, Tag<Float>> floats;
    const auto loaded = hn::LoadU(stored, elements);
    if constexpr (std::is_same_v<T, Float>) {
        return loaded;
    } else if constexpr (std::is_same_v<T, float>) {
        return hn::PromoteTo(Tag<Float>(), loaded);
    } else {
        const auto values =
            hn::BitCast(floats, hn::ShiftLeft<16>(hn::PromoteTo(hn::Rebind<std::uint32_t, Tag<Float>>(), loaded)));
        if constexpr (std::is_same_v<Float, float>)
            return values;
        else
            return hn::PromoteTo(Tag<Float>(), values);
    }
}

template <class Float, class T>
HWY_INLINE Float valueAs(T element)
{
    if constexpr (std::is_same_v<T, std::uint16_t>)
        return std::bit_cast<float>(std::uint32_t{element} << 16);
    else
        return element;
}

/// Of `2 * half` lanes, which it overwrites.
template <std::size_t half, class Float>
HWY_INLINE Float foldedInHalves(Float* lanes)
{
    const hn::CappedTag<Float, half> d;
    for (std::size_t i = 0; i < half; i += hn::Lanes(d))
        hn::StoreU(hn::Add(hn::LoadU(d, lanes + i), hn::LoadU(d, lanes + i + half)), d, lanes + i);
    if constexpr (half == 1)
        return lanes[0];
    else
        return foldedInHalves<half / 2>(lanes);
}

/// Which lanes share a vector: neighbours.
template <class Float>
struct Neighbours {
    using Sum = Float;

    /// Some of the lanes in a round of them, from a place in `LaneSums` on.
    template <class T>
    static HWY_INLINE auto load(const T* round, std::size_t place)
    {
        return loadAs<Float>(round + place);
    }

    static HWY_INLINE Float total(LaneSums<Float>& lanes) { return foldedInHalves<laneCount<Float> / 2>(lanes.data()); }
};

#if HWY_TARGET == HWY_SCALAR
using EvenThenOdd = Neighbours<float>;
#else
/// For BF16, whose even and odd elements each take one operation to widen. The even lanes come first, and meet the odd
/// ones only in the last step of the tree.
struct EvenThenOdd {
    using Sum = float;
    static constexpr std::size_t half = floatLanes / 2;

    static HWY_INLINE auto load(const std::uint16_t* round, std::size_t place)
    {
        const hn::Rebind<std::uint32_t, Tag<float>> words;
        const auto pairs =
            hn::BitCast(words, hn::LoadU(hn::Repartition<std::uint16_t, Tag<float>>(), round + place % half * 2));
        return hn::BitCast(Tag<float>(),
                           place < half ? hn::ShiftLeft<16>(pairs) : hn::And(pairs, hn::Set(words, 0xFFFF0000)));
    }

    static HWY_INLINE float total(LaneSums<float>& lanes)
    {
        return foldedInHalves<half / 2>(lanes.data()) + foldedInHalves<half / 2>(lanes.data() + half);
    }
};
#endif

template <class A, class B>
using FloatOrder = std::conditional_t<sizeof(A) == 2 && sizeof(B) == 2, EvenThenOdd, Neighbours<float>>;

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

/// Without a branch, so that the compiler vectorises it.
void widenHalves(const std::uint16_t* patterns, std::size_t count, float* out)
{
    for (std::size_t i = 0; i < count; ++i) {
        const std::int32_t magnitude = patterns[i] & 0x7FFF;
        const std::int32_t normal = (magnitude << 13) + ((magnitude >= 0x7C00 ? 255 - 31 : 127 - 15) << 23);
        const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
        const std::int32_t isSubnormal = magnitude < 0x400 ? -1 : 0;
        out[i] =
            std::bit_cast<float>((patterns[i] & 0x8000) << 16 | (subnormal & isSubnormal) | (normal & ~isSubnormal));
    }
}

/// Leaves `ab` out. Also gives the largest error, as the lanes round it.
template <class Order, class A, class B, class Float = typename Order::Sum>
HWY_INLINE DifferenceSums<Float> sumDifferences(const A* a, const B* b, std::size_t count, Float& largestError)
{
    const Tag<Float> d;
    const std::size_t whole = count / laneCount<Float> * laneCount<Float>;
    DifferenceSums<Float> total;
    auto largest = hn::Zero(d);
    if (whole != 0) {
        std::array<LaneSums<Float>, 4> lanes;
#pragma GCC unroll 4
        for (std::size_t place = 0; place < laneCount<Float>; place += hn::Lanes(d)) {
            auto aa = hn::Zero(d);
            auto bb = aa;
            auto squared = aa;
            auto absolute = aa;
            for (std::size_t i = 0; i < whole; i += laneCount<Float>) {
                const auto x = Order::load(a + i, place);
                const auto y = Order::load(b + i, place);
                const auto error = hn::Abs(hn::Sub(y, x));
                aa = hn::Add(aa, hn::Mul(x, x));
                bb = hn::Add(bb, hn::Mul(y, y));
                squared = hn::Add(squared, hn::Mul(error, error));
                absolute = hn::Add(absolute, error);
                largest = hn::Max(largest, error);
            }
            hn::StoreU(aa, d, &lanes[0][place]);
            hn::StoreU(bb, d, &lanes[1][place]);
            hn::StoreU(squared, d, &lanes[2][place]);
            hn::StoreU(absolute, d, &lanes[3][place]);
        }
        total = {Order::total(lanes[0]), Order::total(lanes[1]), 0, Order::total(lanes[2]), Order::total(lanes[3])};
    }
    largestError = hn::GetLane(hn::MaxOfLanes(d, largest));
    for (std::size_t i = whole; i < count; ++i) {
        total.add(valueAs<Float>(a[i]), valueAs<Float>(b[i]));
        largestError = std::max(largestError, std::abs(valueAs<Float>(b[i]) - valueAs<Float>(a[i])));
    }
    return total;
}

template <class Order, class A, class B, class Float = typename Order::Sum>
HWY_INLINE Float sumProducts(const A* a, const B* b, std::size_t count)
{
    constexpr std::size_t half = laneCount<Float> / 2;
    const Tag<Float> d;
    const std::size_t whole = count / laneCount<Float> * laneCount<Float>;
    LaneSums<Float> lanes;
    for (std::size_t place = 0; place < half; place += hn::Lanes(d)) {
        auto lower = hn::Zero(d);
        auto upper = lower;
        for (std::size_t i = 0; i < whole; i += laneCount<Float>) {
            lower = hn::Add(lower, hn::Mul(Order::load(a + i, place), Order::load(b + i, place)));
            upper = hn::Add(upper, hn::Mul(Order::load(a + i, place + half), Order::load(b + i, place + half)));
        }
        hn::StoreU(lower, d, &lanes[place]);
        hn::StoreU(upper, d, &lanes[place + half]);
    }
    Float total = Order::total(lanes);
    for (std::size_t i = whole; i < count; ++i)
        total += valueAs<Float>(a[i]) * valueAs<Float>(b[i]);
    return total;
}

template <class T>
bool isAllZero(const T* elements, std::size_t count)
{
    using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint32_t>;
    Bits any = 0;
    for (std::size_t i = 0; i < count; ++i)
        any |= std::bit_cast<Bits>(elements[i]);
    return static_cast<Bits>(any << 1) == 0;
}

/// Of finite values.
template <class A, class B>
double exactLargestError(const A* a, const B* b, std::size_t count)
{
    const Tag<double> d;
    auto lanes = hn::Zero(d);
    std::size_t done = 0;
    for (; done + hn::Lanes(d) <= count; done += hn::Lanes(d))
        lanes = hn::Max(lanes, hn::Abs(hn::Sub(loadAs<double>(b + done), loadAs<double>(a + done))));
    double largest = hn::GetLane(hn::MaxOfLanes(d, lanes));
    for (; done < count; ++done)
        largest = std::max(largest, std::abs(valueAs<double>(b[done]) - valueAs<double>(a[done])));
    return largest;
}

template <class A, class B>
std::uint32_t placeOfError(const A* a, const B* b, std::size_t count, double error)
{
    std::uint32_t place = 0;
    while (place + 1 < count && std::abs(valueAs<double>(b[place]) - valueAs<double>(a[place])) != error)
        ++place;
    return place;
}

HWY_INLINE bool haveSameBytes(const void* a, const void* b, std::size_t bytes)
{
    // Close tensors agree in many an element, but seldom in several together. Those take no call to compare.
    constexpr std::size_t head = 16;
    return bytes >= head && std::memcmp(a, b, head) == 0 && std::memcmp(a, b, bytes) == 0;
}

template <class A, class B>
HWY_INLINE void sumFloatRun(const A* a, const B* b, std::size_t count, double errorToBeat, FloatRun& run)
{
    using Order = FloatOrder<A, B>;
    if (std::is_same_v<A, B> && haveSameBytes(a, b, count * sizeof(A))) {
        const float squares = sumProducts<Order>(a, a, count);
        run = {{squares, squares}};
    } else {
        float rounded = 0;
        run.sums = sumDifferences<Order>(a, b, count, rounded);
        if (run.needsProducts())
            run.sums.ab = sumProducts<Order>(a, b, count);
        const bool mayBeat = rounded != 0 && rounded >= static_cast<float>(std::min<double>(errorToBeat, FLT_MAX));
        run.largestError = mayBeat ? exactLargestError(a, b, count) : rounded;
        run.largestErrorAt = run.largestError > errorToBeat ? placeOfError(a, b, count, run.largestError) : 0;
    }
    run.isAllZeroA = run.sums.aa == 0 && isAllZero(a, count) ? 1 : 0;
    run.isAllZeroB = run.sums.bb == 0 && isAllZero(b, count) ? 1 : 0;
}

template <class A, class B>
DoubleRun doubleRunOf(const A* a, const B* b, std::size_t count, double errorToBeat)
{
    DoubleRun run;
    run.sums = sumDifferences<Neighbours<double>>(a, b, count, run.largestError);
    run.sums.ab = sumProducts<Neighbours<double>>(a, b, count);
    if (run.largestError > errorToBeat)
        run.largestErrorAt = placeOfError(a, b, count, run.largestError);
    return run;
}

template <class Visit>
HWY_INLINE auto visitFloats(Lanes lanes, Visit visit)
{
    if (lanes.dtype == DType::BF16)
        return visit(static_cast<const std::uint16_t*>(lanes.elements));
    return visit(static_cast<const float*>(lanes.elements));
}

template <class Visit>
HWY_INLINE auto visitLanes(Lanes lanes, Visit visit)
{
    return lanes.dtype == DType::F64 ? visit(static_cast<const double*>(lanes.elements)) : visitFloats(lanes, visit);
}

/// F16 is widened into `buffer`.
HWY_INLINE Lanes runOf(Lanes side, std::size_t first, std::size_t count, float* buffer)
{
    const void* elements = static_cast<const std::byte*>(side.elements) + first * (side.dtype == DType::F32 ? 4 : 2);
    if (side.dtype != DType::F16)
        return {side.dtype, elements};
    widenHalves(static_cast<const std::uint16_t*>(elements), count, buffer);
    return {DType::F32, buffer};
}

void floatRunsOfAnyTypes(Lanes a, Lanes b, ElementRange range, PairRuns cuts, double errorToBeat, FloatRun* run)
{
    alignas(64) std::array<float, PairRuns::longest> bufferA;
    alignas(64) std::array<float, PairRuns::longest> bufferB;
    for (RunWalk walk(range, cuts); !walk.hasEnded(); walk.next(), ++run) {
        const std::size_t first = walk.run().first - range.first;
        const std::size_t count = walk.run().count;
        const Lanes runOfB = runOf(b, first, count, bufferB.data());
        visitFloats(runOf(a, first, count, bufferA.data()), [&](auto* x) {
            visitFloats(runOfB, [&](auto* y) { sumFloatRun(x, y, count, errorToBeat, *run); });
        });
        if (run->largestError > errorToBeat && run->isSound())
            errorToBeat = run->largestError;
    }
}

DoubleRun doubleRunOfAnyTypes(Lanes a, Lanes b, std::size_t count, double errorToBeat)
{
    return visitLanes(
        a, [&](auto* x) { return visitLanes(b, [&](auto* y) { return doubleRunOf(x, y, count, errorToBeat); }); });
}

} // namespace
} // namespace tl::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tl::simd {

HWY_EXPORT(addRunsOfAnyType);

HWY_EXPORT(floatRunsOfAnyTypes);
HWY_EXPORT(doubleRunOfAnyTypes);

void addRuns(DType dtype, const void* elements, std::size_t count, Moments& total)
{
    HWY_DYNAMIC_DISPATCH(addRunsOfAnyType)(dtype, elements, count, total);
}

void sumInFloats(Lanes a, Lanes b, ElementRange range, PairRuns cuts, double errorToBeat, FloatRun* runs)
{
    HWY_DYNAMIC_DISPATCH(floatRunsOfAnyTypes)(a, b, range, cuts, errorToBeat, runs);
}

DoubleRun sumInDoubles(Lanes a, Lanes b, std::size_t count, double errorToBeat)
{
    return HWY_DYNAMIC_DISPATCH(doubleRunOfAnyTypes)(a, b, count, errorToBeat);
}

} // namespace tl::simd
#endif
