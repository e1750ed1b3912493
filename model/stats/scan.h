#pragma once

#include "model/runtime/progress.h"
#include "model/stats/summary.h"
#include "model/tensor/checkpoint.h"

namespace tl {

struct ScanResult {
    const Tensor* tensor = nullptr;
    /// Absent if the tensor has no values by design, or could not be read.
    std::optional<Summary> summary;
    /// From the minimum to the maximum; empty unless asked for and some value is finite.
    Histogram histogram;
    /// Why it could not be read, if the file is at fault.
    std::optional<Error> error;
};

struct ScanDepth {
    /// 0 for no histogram.
    std::uint32_t bins = 0;
    /// If not, a tensor without NaN and Inf gets a summary with nothing but its count, which is much quicker.
    bool needsStatistics = true;
    /// If not, only the tensors of up to 16 bits get a histogram.
    bool mayReadTwice = true;
};

/// What other processes have found of a tensor, if anything. Its histogram may have any number of bins.
using KnownResults = std::function<std::optional<ScanResult>(const Tensor&)>;

/// What the passes of a scan of these tensors go over, for `Reducer::expectBytes`.
std::uint64_t bytesToReduce(std::span<const Tensor* const> tensors, ScanDepth depth, const KnownResults& known);

/// The work that a scan of these tensors adds to its `Progress`.
std::uint64_t scanWork(std::span<const Tensor* const> tensors);

/// Measures tensors on all cores. `report` gets each one's position in
/// `tensors` and its result, from any thread. One bad tensor does not stop the others; a `DeviceError` does.
void scan(std::span<const Tensor* const> tensors, ScanDepth depth, Reducer& reducer, Progress& progress,
          const std::stop_token& stop, const std::function<void(std::size_t, ScanResult)>& report,
          const KnownResults& known = {});

} // namespace tl
