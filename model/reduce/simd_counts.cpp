#include "model/reduce/simd_counts.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scratch.h"
#include "model/tensor/wide_types.h"

#include <array>
#include <cstring>
#include <numeric>

// Highway compiles this file once per instruction set by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reduce/simd_counts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tl::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t blockElements = 512;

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

/// A plain loop, which the compiler vectorises.
template <class Bits>
bool anyMatches(const void* elements, std::size_t count, Bits mask, Bits value)
{
    // The smallest difference is 0 only if there is a match.
    Bits smallest = 1;
    for (std::size_t i = 0; i < count; ++i) {
        Bits bits = 0;
        std::memcpy(&bits, static_cast<const char*>(elements) + i * sizeof bits, sizeof bits);
        smallest = std::min(smallest, static_cast<Bits>((bits & mask) ^ value));
    }
    return smallest == 0;
}

bool hasNonFiniteOfAnyType(DType dtype, const void* elements, std::size_t count)
{
    const auto hasAllOf = [&]<class Bits>(Bits exponent) { return anyMatches(elements, count, exponent, exponent); };
    switch (dtype) {
    case DType::F64:
        return hasAllOf(std::uint64_t{0x7FF} << 52);
    case DType::F32:
        return hasAllOf(std::uint32_t{0x7F800000});
    case DType::BF16:
        return hasAllOf(std::uint16_t{0x7F80});
    case DType::F16:
        return hasAllOf(std::uint16_t{0x7C00});
    case DType::F8E5M2:
        return hasAllOf(std::uint8_t{0x7C});
    case DType::F8E4M3:
        return hasAllOf(std::uint8_t{0x7F});
    case DType::F8E8M0:
        return hasAllOf(std::uint8_t{0xFF});
    case DType::F8E5M2Fnuz:
    case DType::F8E4M3Fnuz:
        return anyMatches<std::uint8_t>(elements, count, 0xFF, 0x80);
    default:
        return !isInteger(dtype) && dtype != DType::F4;
    }
}

/// Writes the slots of as many values as fill whole vectors, and returns how many that is.
template <class T, class Bits = typename LaneBins<T>::Bits>
std::size_t findSlotsInLanes(const T* values, std::size_t count, const LaneBins<T>& plan, Bits* slots)
{
    const hn::ScalableTag<T> d;
    const hn::RebindToSigned<decltype(d)> integers;
    const int fractionBits = plan.fractionBits;
    const T* thresholds = plan.thresholds.data();
    const auto first = hn::Set(d, thresholds[1]);
    const auto binsPerUnit = hn::Set(d, plan.binsPerUnit);
    const auto offset = hn::Set(d, plan.offset);
    const auto lowest = hn::Set(integers, plan.lowest);
    const auto highest = hn::Set(integers, plan.highest);
    const auto firstSlot = hn::Set(integers, plan.lowest >> fractionBits);
    const auto fractionMask = hn::Set(integers, (Bits{1} << fractionBits) - 1);
    const auto safeFraction = hn::Set(integers, plan.safeFraction);
    const std::size_t whole = count / hn::Lanes(d) * hn::Lanes(d);
    for (std::size_t i = 0; i < whole; i += hn::Lanes(d)) {
        const auto x = hn::LoadU(d, values + i);
        const auto estimate = hn::BitCast(integers, hn::MulAdd(hn::Sub(x, first), binsPerUnit, offset));
        // As integers, NaN too is beyond one end or the other.
        const auto bits = hn::Min(hn::Max(estimate, lowest), highest);
        auto slot = hn::Sub(hn::ShiftRightSame(bits, fractionBits), firstSlot);
        if (HWY_UNLIKELY(!hn::AllFalse(integers, hn::Lt(hn::And(bits, fractionMask), safeFraction)))) {
            const auto isBelow = hn::Lt(x, hn::GatherIndex(d, thresholds, slot));
            slot = hn::Add(slot, hn::VecFromMask(integers, hn::RebindMask(integers, isBelow)));
        }
        hn::StoreU(slot, integers, slots + i);
    }
    return whole;
}

template <class T>
void countBlock(const T* values, std::size_t count, const LaneBins<T>& lanes, const BinLookup& lookup, SlotTable table)
{
    alignas(64) std::array<typename LaneBins<T>::Bits, blockElements> slots;
    std::size_t found = lanes.thresholds.empty() ? 0 : findSlotsInLanes(values, count, lanes, slots.data());
    for (; found < count; ++found)
        slots[found] = lookup.binOf(values[found]) + 1;

    alignas(64) std::array<std::uint32_t, blockElements> cells;
    const std::size_t cellCount = table.takesPairs ? divideRoundingUp(count, 2) : count;
    if (table.takesPairs) {
        if (count % 2 != 0)
            slots[count] = 0;
        for (std::size_t i = 0; i < cellCount; ++i)
            cells[i] = static_cast<std::uint32_t>(slots[i] * table.width + slots[cellCount + i]);
    } else {
        for (std::uint32_t i = 0; i < cellCount; ++i)
            cells[i] = static_cast<std::uint32_t>(slots[i] * SlotTable::sets + i % SlotTable::sets);
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < cellCount; ++i)
        ++table.counters[cells[i]];
}

template <class T>
void countBinsOf(const T* elements, std::size_t count, const BinPlan& plan, SlotTable table)
{
    for (std::size_t first = 0; first < count; first += blockElements) {
        const std::size_t size = std::min(blockElements, count - first);
        if (std::is_same_v<T, float> && !plan.floats.thresholds.empty()) {
            countBlock(reinterpret_cast<const float*>(elements + first), size, plan.floats, plan.lookup, table);
        } else {
            std::array<double, blockElements> values;
            std::copy_n(elements + first, size, values.begin());
            countBlock(values.data(), size, plan.doubles, plan.lookup, table);
        }
    }
}

void countBinsOfAnyType(DType dtype, const void* elements, std::size_t count, const BinPlan& plan, SlotTable table)
{
    visitWideType(dtype, [&]<class T>(T) { countBinsOf(static_cast<const T*>(elements), count, plan, table); });
}

void addUpTable(SlotTable table, std::size_t slotCount, std::uint32_t* __restrict__ totals)
{
    for (std::size_t slot = 0; slot < slotCount; ++slot) {
        const std::uint32_t* row = table.counters + slot * table.width;
        totals[slot] += std::reduce(row, row + table.width);
        for (std::size_t other = 0; table.takesPairs && other < slotCount; ++other)
            totals[other] += row[other];
    }
}

} // namespace
} // namespace tl::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tl::simd {

HWY_EXPORT(countPatterns16);
HWY_EXPORT(countPatterns8);
HWY_EXPORT(hasNonFiniteOfAnyType);
HWY_EXPORT(countBinsOfAnyType);
HWY_EXPORT(addUpTable);

void countPatterns(const std::uint16_t* patterns, std::size_t count, std::uint32_t* counters)
{
    HWY_DYNAMIC_DISPATCH(countPatterns16)(patterns, count, counters);
}

void countPatterns(const std::uint8_t* patterns, std::size_t count, std::uint32_t* counters)
{
    HWY_DYNAMIC_DISPATCH(countPatterns8)(patterns, count, counters);
}

bool hasNonFinite(DType dtype, const void* elements, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(hasNonFiniteOfAnyType)(dtype, elements, count);
}

BinCounter::BinCounter(const BinPlan& plan, std::size_t elements) : m_plan(plan)
{
    // A table of pairs must stay in the cache, and be worth clearing.
    constexpr std::size_t mostSlotsForPairs = 260;
    const std::size_t slots = plan.slotCount();
    m_table.takesPairs = slots <= mostSlotsForPairs && elements >= 4 * slots * slots;
    m_table.width = m_table.takesPairs ? static_cast<std::uint32_t>(slots) : SlotTable::sets;
    thread_local Scratch scratch;
    m_table.counters = scratch.take<std::uint32_t>(slots * m_table.width);
    std::fill_n(m_table.counters, slots * m_table.width, 0);
}

void BinCounter::add(DType dtype, const void* elements, std::size_t count)
{
    HWY_DYNAMIC_DISPATCH(countBinsOfAnyType)(dtype, elements, count, m_plan, m_table);
}

std::vector<std::uint64_t> BinCounter::counts() const
{
    std::vector<std::uint32_t> totals(m_plan.slotCount());
    HWY_DYNAMIC_DISPATCH(addUpTable)(m_table, totals.size(), totals.data());
    return {totals.begin() + 1, totals.end() - 1};
}

} // namespace tl::simd
#endif
