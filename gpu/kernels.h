#pragma once

#include "model/reduce/bins.h"
#include "model/reduce/cuts.h"
#include "model/reduce/run_sums.h"

#include <cuda_runtime.h>

/// Each function queues one kernel on a stream. Pointers are to device memory, unless they say otherwise.
namespace tl::gpu {

/// As CUDA's atomics spell 64 bits.
using Counter = unsigned long long;

/// A chunk of elements on the device, and where to reduce it.
struct DeviceChunk {
    DType dtype;
    /// Aligned to 16 bytes.
    const void* elements;
    std::uint32_t count = 0;
    cudaStream_t stream = nullptr;
};

/// Adds to one counter for each pattern.
void queueCensus(const DeviceChunk& chunk, const void* elementsOnHost, Counter* counters);
/// Adds to one counter for each bin.
void queueHistogram(const DeviceChunk& chunk, BinLookup lookup, Counter* counters);
void queueMoments(const DeviceChunk& chunk, Moments* perRun);
/// `first` is the chunk's position in its tensor, where a run begins. The count and the stream are those of `a`.
void queueDifferences(const DeviceChunk& a, const DeviceChunk& b, std::uint64_t first, PairRuns runs, FloatRun* perRun);
/// `type` is a position in `blocks::AllTypes`.
void queueDecoding(std::uint32_t type, const void* packed, std::uint32_t blockCount, const void* grids, float* values,
                   cudaStream_t stream);

} // namespace tl::gpu
