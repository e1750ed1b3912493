#include "model/reduce/simd_kernels.h"

#include "model/tensor/wide_types.h"

#include <array>
#include <limits>
#include <utility>

// Highway compiles this file once per instruction set by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reduce/simd_kernels.cpp"
#include <hwy/foreach_target.h>

#include <bit>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tl::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;

constexpr std::size_t blockElements = 2048;

/// Counting one pattern over and over would wait on one counter, so uniform stretches are added at once.
template <class Pattern>
bool addIfUniform(const Pattern* patterns, std::size_t count, std::uint32_t* counters)
{
    const hn::CappedTag<Pattern, 64> d;
    const auto first = hn::Set(d, patterns[0]);
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
        if (!hn::AllTrue(d, hn::Eq(hn::LoadU(d, patterns + i), first)))
            return false;
    }
    counters[patterns[0]] += static_cast<std::uint32_t>(count);
    return true;
}

constexpr std::size_t stretch = 256;

void countPatterns16(const std::uint16_t* patterns, std::size_t count, std::uint32_t* counters)
{
    std::size_t done = 0;
    for (; done + stretch <= count; done += stretch) {
        if (addIfUniform(patterns + done, stretch, counters))
            continue;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < stretch; i += 4) {
            std::uint64_t four = 0;
            std::memcpy(&four, patterns + done + i, sizeof four);
            ++counters[four & 0xFFFF];
            ++counters[four >> 16 & 0xFFFF];
            ++counters[four >> 32 & 0xFFFF];
            ++counters[four >> 48];
        }
    }
    for (; done < count; ++done)
        ++counters[patterns[done]];
}

void countPatterns8(const std::uint8_t* patterns, std::size_t count, std::uint32_t* counters)
{
    constexpr std::size_t sets = 4;
    std::array<std::uint32_t, 256 * sets> spread{};
    std::size_t done = 0;
    for (; done + stretch <= count; done += stretch) {
        if (addIfUniform(patterns + done, stretch, counters))
            continue;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < stretch; ++i)
            ++spread[patterns[done + i] * sets + i % sets];
    }
    for (; done < count; ++done)
        ++counters[patterns[done]];
    for (std::size_t i = 0; i < spread.size(); ++i)
        counters[i / sets] += spread[i];
}

HWY_INLINE hn::Vec<Doubles> loadDoubles(const double* values)
{
    return hn::LoadU(Doubles(), values);
}

HWY_INLINE hn::Vec<Doubles> loadDoubles(const float* values)
{
    return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

/// Of BF16.
HWY_INLINE hn::Vec<Doubles> loadDoubles(const std::uint16_t* patterns)
{
    const hn::Rebind<std::uint32_t, Doubles> words;
    const auto bits =
        hn::ShiftLeft<16>(hn::PromoteTo(words, hn::LoadU(hn::Rebind<std::uint16_t, Doubles>(), patterns)));
    return hn::PromoteTo(Doubles(), hn::BitCast(hn::Rebind<float, Doubles>(), bits));
}

template <class T>
HWY_INLINE double asDouble(T element)
{
    if constexpr (std::is_same_v<T, std::uint16_t>)
        return std::bit_cast<float>(std::uint32_t{element} << 16);
    else
        return element;
}

HWY_INLINE double total(hn::Vec<Doubles> lanes)
{
    return hn::GetLane(hn::SumOfLanes(Doubles(), lanes));
}

/// Right only if all values are finite; if not, `offset` is not finite either. Needs `count > 0`.
template <class T>
Moments finiteMoments(const T* values, std::size_t count)
{
    const hn::ScalableTag<T> d;
    const Doubles wide;
    const std::size_t step = 2 * hn::Lanes(wide);
    const std::size_t whole = count / step * step;
    const auto pivot = hn::Set(wide, values[0]);
    auto low = hn::Set(d, values[0]);
    auto high = low;
    auto sum0 = hn::Zero(wide);
    auto sum1 = sum0;
    auto squares0 = sum0;
    auto squares1 = sum0;
    std::uint64_t zeros = 0;
    for (std::size_t i = 0; i < whole; i += step) {
        for (std::size_t lane = 0; lane < step; lane += hn::Lanes(d)) {
            const auto x = hn::LoadU(d, values + i + lane);
            low = hn::Min(low, x);
            high = hn::Max(high, x);
            zeros += hn::CountTrue(d, hn::Eq(x, hn::Zero(d)));
        }
        const auto distance0 = hn::Sub(loadDoubles(values + i), pivot);
        const auto distance1 = hn::Sub(loadDoubles(values + i + step / 2), pivot);
        sum0 = hn::Add(sum0, distance0);
        sum1 = hn::Add(sum1, distance1);
        squares0 = hn::MulAdd(distance0, distance0, squares0);
        squares1 = hn::MulAdd(distance1, distance1, squares1);
    }
    T lowest = hn::GetLane(hn::MinOfLanes(d, low));
    T highest = hn::GetLane(hn::MaxOfLanes(d, high));
    double sum = total(hn::Add(sum0, sum1));
    double squares = total(hn::Add(squares0, squares1));
    for (std::size_t i = whole; i < count; ++i) {
        lowest = std::min(lowest, values[i]);
        highest = std::max(highest, values[i]);
        zeros += values[i] == 0 ? 1 : 0;
        const double distance = static_cast<double>(values[i]) - values[0];
        sum += distance;
        squares += distance * distance;
    }
    Moments moments{
        .finite = count, .zeros = zeros, .minKey = sortKey(lowest), .maxKey = sortKey(highest), .pivot = values[0]};
    moments.setSums(sum, squares);
    return moments;
}

template <class T>
Moments blockMoments(const T* elements, std::size_t count)
{
    if constexpr (std::is_integral_v<T>) {
        const auto pivot = static_cast<double>(elements[0]);
        std::array<double, blockElements> distances;
        std::uint64_t zeros = 0;
        T lowest = elements[0];
        T highest = elements[0];
        for (std::size_t i = 0; i < count; ++i) {
            distances[i] = distanceFrom(pivot, elements[i]);
            zeros += elements[i] == 0 ? 1 : 0;
            lowest = std::min(lowest, elements[i]);
            highest = std::max(highest, elements[i]);
        }
        Moments moments = finiteMoments(distances.data(), count);
        moments.offset += std::exchange(moments.pivot, pivot);
        moments.zeros = zeros;
        moments.minKey = sortKey(lowest);
        moments.maxKey = sortKey(highest);
        return moments;
    } else {
        if (const Moments moments = finiteMoments(elements, count); std::isfinite(moments.offset))
            return moments;
        // Only a block that holds NaN or Inf pays for sorting them out.
        Moments moments;
        std::array<T, blockElements> finite;
        std::size_t kept = 0;
        for (std::size_t i = 0; i < count; ++i) {
            if (!moments.countIfNotFinite(elements[i]))
                finite[kept++] = elements[i];
        }
        if (kept != 0)
            moments.merge(finiteMoments(finite.data(), kept));
        return moments;
    }
}

template <class T>
Moments momentsOf(const T* elements, std::size_t count)
{
    Moments moments;
    for (std::size_t first = 0; first < count; first += blockElements)
        moments.merge(blockMoments(elements + first, std::min(blockElements, count - first)));
    return moments;
}

Moments momentsOfAnyType(DType dtype, const void* elements, std::size_t count)
{
    return visitWideType(dtype, [&]<class T>(T) { return momentsOf(static_cast<const T*>(elements), count); });
}

/// Writes the bins of as many values as fill whole vectors, and returns how many that is.
template <class T>
std::size_t findBinsInLanes(const T* values, std::size_t count, const LaneBins<T>& plan, std::int32_t* bins)
{
    const hn::ScalableTag<T> d;
    const hn::Rebind<std::int32_t, decltype(d)> indices;
    const auto binCount = static_cast<T>(plan.thresholds.size());
    const auto first = hn::Set(d, plan.thresholds.front());
    const auto last = hn::Set(d, plan.last);
    const auto binsPerUnit = hn::Set(d, plan.binsPerUnit);
    const auto firstPosition = hn::Set(d, plan.firstPosition);
    const auto margin = hn::Set(d, plan.margin);
    const auto outside = hn::Set(d, binCount + T{0.5});
    const std::size_t whole = count / hn::Lanes(d) * hn::Lanes(d);
    for (std::size_t i = 0; i < whole; i += hn::Lanes(d)) {
        const auto x = hn::LoadU(d, values + i);
        const auto inside = hn::And(hn::Ge(x, first), hn::Le(x, last));
        auto position = hn::IfThenElse(inside, hn::MulAdd(hn::Sub(x, first), binsPerUnit, firstPosition), outside);
        const auto nearest = hn::Round(position);
        if (HWY_UNLIKELY(!hn::AllFalse(d, hn::Lt(hn::Abs(hn::Sub(position, nearest)), margin)))) {
            // Too close to an edge to trust the estimate: compare with that edge itself.
            const auto edge = hn::Min(nearest, hn::Set(d, binCount - 1));
            const auto threshold =
                hn::GatherIndex(d, plan.thresholds.data(), hn::ConvertTo(hn::RebindToSigned<decltype(d)>(), edge));
            const auto exact = hn::Sub(edge, hn::IfThenElseZero(hn::Lt(x, threshold), hn::Set(d, 1)));
            position = hn::IfThenElse(inside, exact, outside);
        }
        if constexpr (std::is_same_v<T, float>)
            hn::StoreU(hn::ConvertTo(indices, position), indices, bins + i);
        else
            hn::StoreU(hn::DemoteTo(indices, position), indices, bins + i);
    }
    return whole;
}

template <class T>
void countBlock(const T* values, std::size_t count, const LaneBins<T>& lanes, const BinLookup& lookup,
                std::uint32_t* counters)
{
    constexpr std::size_t sets = BinPlan::counterSets;
    std::array<std::int32_t, blockElements> bins;
    for (std::size_t i = lanes.thresholds.empty() ? 0 : findBinsInLanes(values, count, lanes, bins.data()); i < count;
         ++i)
        bins[i] = static_cast<std::int32_t>(lookup.binOf(values[i]));
    std::size_t done = 0;
    for (; done + sets <= count; done += sets) {
        for (std::size_t set = 0; set < sets; ++set)
            ++counters[static_cast<std::size_t>(bins[done + set]) * sets + set];
    }
    for (; done < count; ++done)
        ++counters[static_cast<std::size_t>(bins[done]) * sets];
}

template <class T>
void countBinsOf(const T* elements, std::size_t count, const BinPlan& plan, std::uint32_t* counters)
{
    for (std::size_t first = 0; first < count; first += blockElements) {
        const std::size_t size = std::min(blockElements, count - first);
        if constexpr (std::is_same_v<T, float>) {
            countBlock(elements + first, size, plan.floats, plan.lookup, counters);
        } else {
            std::array<double, blockElements> values;
            std::copy_n(elements + first, size, values.begin());
            countBlock(values.data(), size, plan.doubles, plan.lookup, counters);
        }
    }
}

void countBinsOfAnyType(DType dtype, const void* elements, std::size_t count, const BinPlan& plan,
                        std::uint32_t* counters)
{
    visitWideType(dtype, [&]<class T>(T) { countBinsOf(static_cast<const T*>(elements), count, plan, counters); });
}

template <class A, class B>
DifferenceSums sumDifferencesOf(const A* a, const B* b, std::size_t count)
{
    const Doubles d;
    const std::size_t whole = count / hn::Lanes(d) * hn::Lanes(d);
    auto aa = hn::Zero(d);
    auto bb = aa;
    auto ab = aa;
    auto squared = aa;
    auto absolute = aa;
    auto largest = aa;
    for (std::size_t i = 0; i < whole; i += hn::Lanes(d)) {
        const auto x = loadDoubles(a + i);
        const auto y = loadDoubles(b + i);
        const auto error = hn::Abs(hn::Sub(y, x));
        aa = hn::MulAdd(x, x, aa);
        bb = hn::MulAdd(y, y, bb);
        ab = hn::MulAdd(x, y, ab);
        squared = hn::MulAdd(error, error, squared);
        absolute = hn::Add(absolute, error);
        largest = hn::Max(largest, error);
    }
    DifferenceSums sums{total(aa),      total(bb),       total(ab),
                        total(squared), total(absolute), hn::GetLane(hn::MaxOfLanes(d, largest))};
    for (std::size_t i = whole; i < count; ++i) {
        const double x = asDouble(a[i]);
        const double y = asDouble(b[i]);
        const double error = std::abs(y - x);
        sums.aa += x * x;
        sums.bb += y * y;
        sums.ab += x * y;
        sums.squaredError += error * error;
        sums.absoluteError += error;
        sums.largestError = std::max(sums.largestError, error);
    }
    return sums;
}

template <class A>
DifferenceSums sumDifferencesFrom(const A* a, Lanes b, std::size_t count)
{
    if (b.dtype == DType::BF16)
        return sumDifferencesOf(a, static_cast<const std::uint16_t*>(b.elements), count);
    if (b.dtype == DType::F32)
        return sumDifferencesOf(a, static_cast<const float*>(b.elements), count);
    return sumDifferencesOf(a, static_cast<const double*>(b.elements), count);
}

DifferenceSums sumDifferences(Lanes a, Lanes b, std::size_t count)
{
    if (a.dtype == DType::BF16)
        return sumDifferencesFrom(static_cast<const std::uint16_t*>(a.elements), b, count);
    if (a.dtype == DType::F32)
        return sumDifferencesFrom(static_cast<const float*>(a.elements), b, count);
    return sumDifferencesFrom(static_cast<const double*>(a.elements), b, count);
}

std::int64_t compiledTarget()
{
    return HWY_TARGET;
}

} // namespace
} // namespace tl::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tl::simd {

HWY_EXPORT(countPatterns16);
HWY_EXPORT(countPatterns8);
HWY_EXPORT(momentsOfAnyType);
HWY_EXPORT(countBinsOfAnyType);
HWY_EXPORT(sumDifferences);
HWY_EXPORT(compiledTarget);

void countPatterns(const std::uint16_t* patterns, std::size_t count, std::uint32_t* counters)
{
    HWY_DYNAMIC_DISPATCH(countPatterns16)(patterns, count, counters);
}

void countPatterns(const std::uint8_t* patterns, std::size_t count, std::uint32_t* counters)
{
    HWY_DYNAMIC_DISPATCH(countPatterns8)(patterns, count, counters);
}

Moments moments(DType dtype, const void* elements, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(momentsOfAnyType)(dtype, elements, count);
}

void countBins(DType dtype, const void* elements, std::size_t count, const BinPlan& plan, std::uint32_t* counters)
{
    HWY_DYNAMIC_DISPATCH(countBinsOfAnyType)(dtype, elements, count, plan, counters);
}

DifferenceSums differenceSums(Lanes a, Lanes b, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(sumDifferences)(a, b, count);
}

std::string targetName()
{
    const std::string name = hwy::TargetName(HWY_DYNAMIC_DISPATCH(compiledTarget)());
    return name.starts_with("AVX3") ? "AVX-512" : name;
}

std::vector<std::int64_t> supportedTargets()
{
    return hwy::SupportedAndGeneratedTargets();
}

void forceTarget(std::int64_t target)
{
    hwy::SetSupportedTargetsForTest(target);
}

} // namespace tl::simd
#endif
