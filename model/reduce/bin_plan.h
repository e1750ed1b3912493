#pragma once

#include "model/reduce/bins.h"

namespace tl::simd {

/// What binning in lanes of type `T` needs, worked out once per histogram.
///
/// Lanes count in slots: 0 is below the first bin, the bins follow, and the last is above them. A value's position is
/// estimated with a power of two added, so that the bits of the sum are its slot and a fraction of that.
template <class T>
struct LaneBins {
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

    /// The smallest `T` in each slot. Empty where lanes are too coarse for the range.
    std::vector<T> thresholds;
    /// The estimate is `(value - thresholds[1]) * binsPerUnit + offset`. It is never too low.
    T binsPerUnit = 0;
    T offset = 0;
    /// The bits of the estimates in the middle of the first slot and of the last.
    Bits lowest = 0;
    Bits highest = 0;
    int fractionBits = 0;
    /// An estimate whose fraction is smaller may be one slot too high.
    Bits safeFraction = 0;
};

struct BinPlan {
    explicit BinPlan(const Bins& bins);

    std::size_t slotCount() const { return lookup.count + std::size_t{2}; }

    BinLookup lookup;
    LaneBins<float> floats;
    LaneBins<double> doubles;
};

} // namespace tl::simd
