#pragma once

#include "model/stats/population.h"
#include "model/stats/summary.h"

namespace tl {

struct ValueCount {
    double value;
    std::uint64_t count;
};

/// What one pass over a tensor tells.
struct Distribution {
    Summary summary;
    /// For narrow dtypes, the finite values that occur. Every histogram and quantile follows from them without
    /// another read.
    std::optional<std::vector<ValueCount>> census;
};

Distribution measureDistribution(const Population& population, Reducer& reducer, const std::stop_token& stop);

Histogram histogramOfCensus(const std::vector<ValueCount>& census, const Bins& bins);
/// Exact for any bins: from the census if there is one, otherwise by another pass.
Histogram measureHistogram(const Population& population, const Distribution& distribution, const Bins& bins,
                           Reducer& reducer, const std::stop_token& stop);

} // namespace tl
