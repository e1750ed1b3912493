#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace tl {

struct ValueRange {
    double low = 0;
    double high = 0;

    /// Holds no value, so that uniting it with another range gives that one.
    static constexpr ValueRange none() { return {HUGE_VAL, -HUGE_VAL}; }

    bool operator==(const ValueRange&) const = default;
    bool isNone() const { return low > high; }
    bool isFinite() const { return std::isfinite(low) && std::isfinite(high) && low <= high; }
    double magnitude() const { return std::max(-low, high); }
    ValueRange unitedWith(ValueRange other) const { return {std::min(low, other.low), std::max(high, other.high)}; }

    /// The same range, or half a unit to each side if it is a single value. `none()` counts as the value 0.
    ValueRange nonEmpty() const
    {
        if (low < high)
            return *this;
        const double value = *this == none() ? 0 : low;
        // Half a unit is lost on a value this large.
        const double padding = std::abs(value) < 0x1p52 ? 0.5 : std::abs(value) * 0x1p-32;
        return {std::max(value - padding, -DBL_MAX), std::min(value + padding, DBL_MAX)};
    }
};

} // namespace tl
