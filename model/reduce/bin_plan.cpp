#include "model/reduce/bin_plan.h"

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
    // Rounding in the lanes, plus how far the rounded edges lie from evenly spaced ones.
    const double margin = 4.0 * Limits::epsilon() * bins.count() + magnitude * 0x1p-49 * binsPerUnit;
    const double safeScale = Limits::max() / 0x1p24;
    if (!(margin < 0.25 && magnitude < safeScale && binsPerUnit < safeScale))
        return {};

    LaneBins<T> lanes;
    for (std::uint32_t bin = 0; bin < bins.count(); ++bin)
        lanes.thresholds.push_back(smallestAtLeast<T>(bins.edges()[bin]));
    lanes.last = -smallestAtLeast<T>(-bins.high());
    lanes.binsPerUnit = static_cast<T>(binsPerUnit);
    lanes.firstPosition = static_cast<T>((lanes.thresholds.front() - bins.low()) * binsPerUnit);
    lanes.margin = static_cast<T>(margin);
    return lanes;
}

} // namespace

BinPlan::BinPlan(const Bins& bins)
    : lookup(bins.lookup()), floats(planLanes<float>(bins)), doubles(planLanes<double>(bins))
{
}

} // namespace tl::simd
