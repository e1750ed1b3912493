#pragma once

#include "model/reduce/bins.h"

namespace tl::simd {

/// What binning in lanes of type `T` needs, worked out once per histogram.
template <class T>
struct LaneBins {
    /// The smallest `T` in or after each bin. Empty where lanes are too coarse for the range.
    std::vector<T> thresholds;
    T last = 0;
    T binsPerUnit = 0;
    T firstPosition = 0;
    /// An estimated position further than this from a whole number is certainly in the right bin.
    T margin = 0;
};

struct BinPlan {
    explicit BinPlan(const Bins& bins);

    /// Neighbouring elements use separate sets of counters, so that a crowded bin does not serialise the adds.
    static constexpr std::size_t counterSets = 4;
    /// Counter `bin * counterSets + set`, with one more bin for whatever is outside.
    std::size_t counterCount() const { return (lookup.count + std::size_t{1}) * counterSets; }

    BinLookup lookup;
    LaneBins<float> floats;
    LaneBins<double> doubles;
};

} // namespace tl::simd
