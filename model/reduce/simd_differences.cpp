#include "model/reduce/simd_differences.h"

#include <algorithm>
#include <array>
#include <bit>

// Highway compiles this file once per instruction set by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reduce/simd_differences.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// Only after those, so that each instruction set gets its own.
#include "model/reduce/simd_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tl::simd::HWY_NAMESPACE {
namespace {

template <class Float, class T>
HWY_INLINE Float valueAs(T element)
{
    if constexpr (std::is_same_v<T, std::uint16_t>)
        return std::bit_cast<float>(std::uint32_t{element} << 16);
    else
        return element;
}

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

HWY_EXPORT(floatRunsOfAnyTypes);
HWY_EXPORT(doubleRunOfAnyTypes);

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
