#pragma once

#include "model/reduce/host_device.h"
#include "model/reduce/pair_totals.h"
#include <cstdint>

namespace tl::gpu {

/// Cuts rows into segments of bounded length, numbered through the whole tensor. The GPU sums each segment, and the
/// host puts the rows together.
struct Segments {
    static constexpr std::uint64_t longest = 4096;

    std::uint64_t rowLength;

    TL_HOST_DEVICE std::uint64_t perRow() const { return (rowLength + longest - 1) / longest; }
    TL_HOST_DEVICE std::uint64_t beginOf(std::uint64_t segment) const
    {
        return segment / perRow() * rowLength + segment % perRow() * longest;
    }
    TL_HOST_DEVICE std::uint64_t holding(std::uint64_t position) const
    {
        return position / rowLength * perRow() + position % rowLength / longest;
    }
};

/// As `PairSums`, for the part of a segment that lies in one chunk. Positions count from the start of that.
struct SegmentSums {
    double aa = 0;
    double bb = 0;
    double ab = 0;
    double squaredError = 0;
    double absoluteError = 0;
    double largestError = 0;
    std::uint32_t largestErrorAt = 0;
    std::uint32_t compared = 0;
    std::uint32_t nonFiniteDifferences = 0;

    TL_HOST_DEVICE void merge(const SegmentSums& other) { mergePairSums(*this, other); }
};

inline constexpr std::uint32_t mostSegmentsPerChunk = 4096;

} // namespace tl::gpu
