#pragma once

#include "model/core/host_device.h"

#include <cfloat>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace tl {

inline constexpr std::uint64_t keySignBit = std::uint64_t{1} << 63;

/// An integer that orders as the value does, so that one pair of fields holds exact extremes of any dtype.
template <class T>
TL_HOST_DEVICE std::uint64_t sortKey(T value)
{
    if constexpr (std::is_floating_point_v<T>) {
        const double wide = static_cast<double>(value) + 0.0; // Both zeros get one key.
        std::uint64_t bits = 0;
        memcpy(&bits, &wide, sizeof bits);
        return (bits & keySignBit) != 0 ? ~bits : bits | keySignBit;
    } else if constexpr (std::is_signed_v<T>) {
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) ^ keySignBit;
    } else {
        return value;
    }
}

inline double floatOfKey(std::uint64_t key)
{
    const std::uint64_t bits = (key & keySignBit) != 0 ? key ^ keySignBit : ~key;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/// `element - pivot`. A 64-bit integer is not rounded to a double first, which would lose up to 11 of its bits.
template <class T>
TL_HOST_DEVICE double distanceFrom(double pivot, T element)
{
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
        const T low = element % 2048;
        return (static_cast<double>(element - low) - pivot) + static_cast<double>(low);
    } else {
        return static_cast<double>(element) - pivot;
    }
}

/// Counts, extremes, mean and spread of some elements, in a form that merges without losing precision.
struct Moments {
    std::uint64_t finite = 0;
    std::uint64_t nan = 0;
    std::uint64_t posInf = 0;
    std::uint64_t negInf = 0;
    std::uint64_t zeros = 0;
    std::uint64_t minKey = ~std::uint64_t{0};
    std::uint64_t maxKey = 0;
    /// The mean is `pivot + offset`. Kept apart, they hold more digits than one double, which a large mean
    /// with a small spread needs.
    double pivot = 0;
    double offset = 0;
    /// Sum of squared distances from the mean.
    double squares = 0;

    bool operator==(const Moments&) const = default;

    /// Counts `value` if it is NaN or infinite, and says whether it was.
    TL_HOST_DEVICE bool countIfNotFinite(double value, std::uint64_t times = 1)
    {
        if (value >= -DBL_MAX && value <= DBL_MAX)
            return false;
        nan += value > 0 || value < 0 ? 0 : times;
        posInf += value > 0 ? times : 0;
        negInf += value < 0 ? times : 0;
        return true;
    }

    TL_HOST_DEVICE void widenRange(std::uint64_t lowKey, std::uint64_t highKey)
    {
        minKey = lowKey < minKey ? lowKey : minKey;
        maxKey = highKey > maxKey ? highKey : maxKey;
    }

    TL_HOST_DEVICE void merge(const Moments& other)
    {
        if (finite == 0) {
            pivot = other.pivot;
            offset = other.offset;
            squares = other.squares;
        } else if (other.finite != 0) {
            const double share = static_cast<double>(other.finite) / static_cast<double>(finite + other.finite);
            const double gap = (other.pivot - pivot) + (other.offset - offset);
            offset += gap * share;
            squares += other.squares + gap * gap * share * static_cast<double>(finite);
        }
        mergeCounts(other);
    }

    /// And the extremes.
    TL_HOST_DEVICE void mergeCounts(const Moments& other)
    {
        finite += other.finite;
        nan += other.nan;
        posInf += other.posInf;
        negInf += other.negInf;
        zeros += other.zeros;
        widenRange(other.minKey, other.maxKey);
    }
};

} // namespace tl
