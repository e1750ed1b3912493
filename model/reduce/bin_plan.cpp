#include "model/reduce/bin_plan.h"

#include <bit>
#include <limits>

namespace tl::simd {
namespace {

template <class T>
T smallestAtLeast(double value)
{
    const auto nearest = static_cast<T>(value);
    return nearest < value ? std::nextafter(nearest, std::numeric_limits<T>::infinity()) : nearest;
}

template <class T>
LaneBins<T> planLanes(const Bins& bins)
{
    using Limits = std::numeric_limits<T>;
    const double binsPerUnit = bins.lookup().binsPerUnit;
    const double magnitude = std::max(std::abs(bins.low()), std::abs(bins.high()));
    const double base = std::bit_ceil(bins.count() + 3U);
    // Rounding in the lanes, plus how far the rounded edges lie from evenly spaced ones.
    const double margin = 4.0 * Limits::epsilon() * base + magnitude * 0x1p-49 * binsPerUnit;
    const double safeScale = Limits::max() / 0x1p24;
    if (!(margin < 0.2 && magnitude < safeScale && binsPerUnit < safeScale))
        return {};

    using Bits = typename LaneBins<T>::Bits;
    LaneBins<T> lanes{.thresholds = {-Limits::infinity()}};
    lanes.thresholds.reserve(bins.count() + 2);
    for (std::uint32_t bin = 0; bin < bins.count(); ++bin)
        lanes.thresholds.push_back(smallestAtLeast<T>(bins.edges()[bin]));
    lanes.thresholds.push_back(smallestAtLeast<T>(std::nextafter(bins.high(), HUGE_VAL)));
    lanes.binsPerUnit = static_cast<T>(binsPerUnit);
    lanes.offset = static_cast<T>(base + 1 + (lanes.thresholds[1] - bins.low()) * binsPerUnit + margin);
    lanes.lowest = std::bit_cast<Bits>(static_cast<T>(base + 0.5));
    lanes.highest = std::bit_cast<Bits>(static_cast<T>(base + bins.count() + 1.5));
    lanes.fractionBits = Limits::digits - 1 - std::ilogb(base);
    lanes.safeFraction = static_cast<Bits>(std::ldexp(2 * margin, lanes.fractionBits)) + 1;
    // Bins that are narrower than the steps of `T` would put the first value of a bin far into the range.
    const bool resolvesBins = std::ranges::adjacent_find(lanes.thresholds) == lanes.thresholds.end();
    return resolvesBins ? lanes : LaneBins<T>();
}

} // namespace

BinPlan::BinPlan(const Bins& bins)
    : lookup(bins.lookup()), floats(planLanes<float>(bins)), doubles(planLanes<double>(bins))
{
}

} // namespace tl::simd
