#pragma once

#include "model/reduce/bins.h"
#include "model/reduce/cuts.h"
#include "model/reduce/run_sums.h"

#include <functional>
#include <span>

namespace tl {

enum class PassKind : std::uint8_t { Patterns, Moments, Histogram, Differences };

/// One reduction, whose chunks may be taken in any order, by any thread or by a device.
struct Pass {
    PassKind kind;
    Chunks chunks;
    const ElementStream* a;
    /// For `Differences`.
    const ElementStream* b = nullptr;
    std::uint64_t rowLength = 0;
    /// For `Histogram`.
    const Bins* bins = nullptr;

    std::function<void(std::uint64_t chunk)> reduceOnCpu;

    // A device hands in its results through the one of these that suits the kind.

    /// One for each pattern or bin, over all the chunks that it took.
    std::function<void(std::span<const std::uint64_t>)> addCounts;
    /// One for each run of the chunk.
    std::function<void(std::uint64_t chunk, std::span<const Moments>)> addMoments;
    /// One for each run of the chunk. False if the CPU has to do the chunk again.
    std::function<bool(std::uint64_t chunk, std::span<const FloatRun>)> addFloatRuns;

    bool suitsDevice() const { return b == nullptr || isSummedInFloats(a->dtype(), b->dtype(), rowLength); }
    std::uint64_t bytesOf(std::uint64_t elements) const
    {
        return elements * (elementBytes(a->dtype()) + (b != nullptr ? elementBytes(b->dtype()) : 0));
    }
};

} // namespace tl
