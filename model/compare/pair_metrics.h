#pragma once

#include "model/runtime/progress.h"
#include "model/tensor/tensor.h"

#include <optional>
#include <stop_token>

namespace tl {

/// What a float tensor's values could be stored in without loss. It tells what precision they were computed in.
struct ValueGrain {
    bool wholeNumbers = true;
    bool fitsBf16 = true;
    bool fitsF16 = true;
};

/// How B differs from A. Places where either side is NaN or infinite are left out of the sums.
struct PairMetrics {
    double maxAbs = 0;
    /// In A's shape; the first such place. Absent if `maxAbs` is 0.
    std::optional<Shape> maxAbsIndex;
    double meanAbs = 0;
    double rmse = 0;
    double cosine = 0;
    double relL2 = 0;
    double worstRow = 0;
    /// Places with NaN or an infinity on one side and something else on the other.
    std::uint64_t nonFiniteDifferences = 0;
    /// The float dtypes differ, and the wider side rounded to the narrower equals it.
    bool equalOnceCast = false;
    double rmsA = 0;
    double rmsB = 0;
    ValueGrain grainA;
    ValueGrain grainB;

    bool identical() const { return maxAbs == 0 && nonFiniteDifferences == 0; }
};

/// Whether the shapes agree once axes of size 1 are dropped.
bool shapesAgree(const Shape& a, const Shape& b);

/// Streams two tensors whose shapes agree, on all cores. Advances `progress` by their element count.
PairMetrics measurePair(const Tensor& a, const Tensor& b, Progress& progress, const std::stop_token& stop);

} // namespace tl
