#pragma once

#include "model/core/value_range.h"
#include "model/reduce/reducer.h"

#include <array>
#include <optional>
#include <variant>

namespace tl {

/// A value of any real dtype, exactly.
using Scalar = std::variant<double, std::int64_t, std::uint64_t>;

double toDouble(const Scalar& number);
/// Integers are given in full.
std::string displayNumber(const Scalar& number, int digits = 4);

struct FiniteStats {
    Scalar min;
    Scalar max;
    double mean = 0;
    /// Of the population.
    double std = 0;
};

/// Statistics of every element of a tensor; of the magnitudes if it is complex.
struct Summary {
    std::uint64_t count = 0;
    std::uint64_t nan = 0;
    std::uint64_t posInf = 0;
    std::uint64_t negInf = 0;
    std::uint64_t zeros = 0;
    /// Absent where no value is finite.
    std::optional<FiniteStats> finite;

    std::uint64_t inf() const { return posInf + negInf; }
    std::uint64_t finiteCount() const { return count - nan - inf(); }
    /// `ValueRange::none()` where no value is finite.
    ValueRange finiteRange() const;
};

/// `kind` says how to read the keys of the extremes.
Summary summarize(const Moments& moments, NumberKind kind);

inline constexpr std::array<double, 7> shownQuantiles{0.001, 0.01, 0.25, 0.5, 0.75, 0.99, 0.999};

struct Histogram {
    std::vector<double> edges;
    BinCounts counts;
};

inline ValueRange rangeOf(const FiniteStats& stats)
{
    return {toDouble(stats.min), toDouble(stats.max)};
}

inline Bins equalBins(ValueRange range, std::uint32_t count)
{
    range = range.nonEmpty();
    return {range.low, range.high, count};
}

/// At most `maxCount` bins that cover the range and each hold the same number of whole values, so that integer
/// data does not look like a comb.
Bins wholeNumberBins(ValueRange range, std::uint32_t maxCount);

} // namespace tl
