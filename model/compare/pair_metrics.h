#pragma once

#include "model/tensor/tensor.h"

#include <array>
#include <optional>
#include <stop_token>

namespace tl {

class Reducer;

inline constexpr std::uint64_t fewestElementsToVote = 256;

/// What a float tensor's values could be stored in without loss. It tells what precision they were computed in.
struct ValueGrain {
    /// False for a small tensor, or one of whole numbers.
    bool votes = false;
    bool fitsBf16 = false;
    bool fitsF16 = false;
};

/// Two tensors of one shape.
struct AlignedPair {
    Tensor a;
    Tensor b;
    /// Whether places are blank on both sides because they are masked.
    bool isMasked = false;
    /// Whether to measure `sharedError` too. That takes a row's worth of memory, and keeps the pass on the CPU.
    bool needsSharedError = false;
};

/// The places of a pair where both sides hold a huge stand-in such as -1e9, which would swamp the norms.
struct Fills {
    std::uint64_t count = 0;
    /// A's fill values have at least this magnitude.
    double threshold = 0;
    /// The largest relative difference between the two sides' fill values at one place.
    double error = 0;
};

enum class CastOutcome : std::uint8_t {
    /// Neither side is the other rounded.
    NoCast,
    Faithful,
    /// One side is the other rounded, but its dtype cannot hold values of that size.
    Ruinous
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

    double rmsA = 0;
    double rmsB = 0;
    double largestRowNormOfA = 0;
    /// As `worstRow`, but against the median of A's nonzero rows, so that it stays bounded after a ReLU.
    double worstRowAmongNonzero = 0;
    /// The median of the errors of which that is the largest.
    double medianRow = 0;
    /// The largest error of a row against its own norm, however small that is, among the rows that have over twice the
    /// error of the average row.
    double worstOutlyingRow = 0;
    /// The share of the squared error that all rows have in common. It is 1 unless it was asked for.
    double sharedError = 1;

    // `measurePair` leaves the rest to the checks in `value_checks.h` and `fills.h`.
    Fills fills;
    CastOutcome cast = CastOutcome::NoCast;
    std::uint64_t outsideTolerance = 0;
    ValueGrain grainA;
    ValueGrain grainB;

    bool identical() const { return maxAbs == 0 && nonFiniteDifferences == 0; }
    bool differsMostInFills() const { return fills.error != 0 && fills.error >= relL2; }
    /// The fill values that the judgement leaves out: none, if they are what differs most.
    Fills ignoredFills() const { return differsMostInFills() ? Fills() : fills; }
};

/// The metrics as every table shows them.
struct MetricColumn {
    std::string_view key;
    std::string_view title;
    double PairMetrics::* field;
    int digits;
};

inline constexpr std::array<MetricColumn, 6> metricColumns{{
    {"rel_l2", "Rel L2", &PairMetrics::relL2, 3},
    {"worst_row", "Worst row", &PairMetrics::worstRow, 3},
    {"max_abs", "Max abs", &PairMetrics::maxAbs, 3},
    {"mean_abs", "Mean abs", &PairMetrics::meanAbs, 3},
    {"rmse", "RMSE", &PairMetrics::rmse, 3},
    {"cosine", "Cosine", &PairMetrics::cosine, 6},
}};

/// The length of the last axis that is longer than 1.
std::uint64_t rowLengthOf(const Shape& shape);

PairMetrics measurePair(const AlignedPair& pair, Reducer& reducer, const std::stop_token& stop);

} // namespace tl
