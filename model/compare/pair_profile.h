#pragma once

#include "model/compare/pair_metrics.h"
#include "model/stats/summary.h"

namespace tl {

/// Sums over all the places that share an index on one axis.
struct IndexSums {
    double aa = 0;
    double ab = 0;
    /// Of B − A.
    double error = 0;
    double squaredError = 0;
    std::uint64_t compared = 0;
    std::uint64_t nonFiniteDifferences = 0;

    IndexSums& operator+=(const IndexSums& other);
};

struct AxisErrors {
    std::size_t axis = 0;
    std::uint64_t size = 0;
    /// Indices to an entry: 1 unless the axis is very long.
    std::uint64_t block = 1;
    std::vector<IndexSums> entries;

    IndexSums total() const;
    /// Of one entry, against its own norm or the typical one, whichever is larger.
    std::vector<double> relativeErrors() const;
    /// Of one entry, in the units of the values. Both are infinite where a difference is not finite.
    std::vector<double> rootMeanSquareErrors() const;
};

struct WorstElement {
    Shape index;
    double a = 0;
    double b = 0;
};

/// Where in a pair the error lies.
struct PairProfile {
    /// For each axis longer than 1.
    std::vector<AxisErrors> axes;
    /// Non-finite differences first, then by absolute error.
    std::vector<WorstElement> worst;
};

PairProfile profilePair(const AlignedPair& pair, const std::stop_token& stop);

/// How many places have each combination of values. Those outside `bins` are not counted.
struct PairDensity {
    ValueRange range;
    std::uint32_t side = 0;
    /// B's bin times `side`, plus A's.
    std::vector<std::uint64_t> counts;
};

PairDensity measureDensity(const AlignedPair& pair, const Bins& bins, const std::stop_token& stop);

} // namespace tl
