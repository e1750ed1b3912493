#pragma once

#include "gpu/segments.h"
#include "model/reduce/bins.h"
#include "model/reduce/moments.h"
#include "model/tensor/dtype.h"

#include <cuda_runtime.h>

/// Each function queues one kernel on a stream. All pointers are to device memory, and outputs start zeroed.
namespace tl::gpu {

inline constexpr unsigned blockThreads = 256;

/// A chunk of elements on the device, and where to reduce it.
struct DeviceChunk {
    DType dtype;
    /// Aligned to 16 bytes.
    const void* elements;
    std::uint32_t count;
    unsigned blocks;
    cudaStream_t stream;
    /// The position of the chunk in its tensor.
    std::uint64_t first = 0;
    /// The other side of a pair. Both are padded to a multiple of 32 bytes.
    DType secondDType = DType::Unknown;
    const void* secondElements = nullptr;
};

/// The census counts this many 16-bit patterns of each sign in shared memory, which they fill.
inline constexpr std::uint32_t hotPatternsPerSign = 6144;

/// `counters` has one per pattern. The hot patterns are those whose low 15 bits follow `firstHot`, wrapping round.
void queueCensus(const DeviceChunk& chunk, std::uint32_t firstHot, std::uint32_t* counters);
/// Writes one result per block.
void queueMoments(const DeviceChunk& chunk, Moments* perBlock);
/// `counters` has one per bin.
void queueHistogram(const DeviceChunk& chunk, BinLookup lookup, std::uint32_t* counters);

/// Writes one result for each segment that the chunk touches.
void queueDifferences(const DeviceChunk& chunk, Segments segments, SegmentSums* perSegment);

} // namespace tl::gpu
