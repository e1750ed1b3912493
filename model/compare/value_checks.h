#pragma once

#include "model/compare/pair_metrics.h"

namespace tl {

// Questions about values that most tensors answer within their first few.

ValueGrain grainOf(const Tensor& tensor, const std::stop_token& stop);

bool isAllZero(const Tensor& tensor, const std::stop_token& stop);

struct CastCheck {
    CastOutcome outcome = CastOutcome::NoCast;
    /// How many values the cast turned into zero.
    std::uint64_t flushed = 0;
};

/// Whether the dtypes that the sides are stored in are floats, the wider side rounded to the narrower equals it, and
/// that rounding has left the values in place.
CastCheck checkCast(const AlignedPair& pair, const PairMetrics& metrics, DType storedA, DType storedB,
                    const std::stop_token& stop);

/// The same for a pair whose layout scales a side: whether rounding the scaled values explains every difference.
CastCheck checkScaledCast(const AlignedPair& pair, const PairMetrics& metrics, DType storedA, DType storedB,
                          const std::stop_token& stop);

/// The same for a layout that undoes an offset in the side that is stored as `shifted`: whether rounding the sum
/// explains every difference.
CastCheck checkOffsetCast(const AlignedPair& pair, const PairMetrics& metrics, double offset, DType shifted,
                          DType plain, const std::stop_token& stop);

/// The same for an A that has an adapter merged in: whether merging it in the dtype of B explains every difference.
/// `largestChange` is that of the update, and `isRescaled` says that it is a DoRA's.
CastCheck checkMergedCast(const AlignedPair& pair, const PairMetrics& metrics, DType storedB, double largestChange,
                          bool isRescaled, const std::stop_token& stop);

/// Those of `torch.allclose`.
inline constexpr double defaultAtol = 1e-8;
inline constexpr double defaultRtol = 1e-5;

/// The places where both sides are finite and `|B - A| > atol + rtol * |A|`.
std::uint64_t countOutsideTolerance(const AlignedPair& pair, double atol, double rtol, const std::stop_token& stop);

} // namespace tl
