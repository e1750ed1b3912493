#include "model/compare/pair_metrics.h"

#include "model/compare/paired_values.h"
#include "model/reduce/reducer.h"
#include "model/tensor/rearrange.h"

namespace tl {

PairMetrics measurePair(const AlignedPair& pair, Reducer& reducer, const std::stop_token& stop)
{
    const Shape axes = withoutUnitAxes(pair.a.shape);
    PairTotals totals = reducer.differences(SideReader(pair.a), SideReader(pair.b),
                                            axes.empty() ? 1 : std::max<std::uint64_t>(axes.back(), 1), stop);
    if (pair.isMasked)
        totals.rows.dropEmptyRows();

    const PairSums& sums = totals.sums;
    const auto count = static_cast<long double>(sums.compared);
    const auto root = [](long double squared, long double scale) {
        return static_cast<double>(std::sqrt(errorRatio(squared, scale)));
    };
    return {
        .maxAbs = sums.largestError,
        .maxAbsIndex =
            sums.largestError == 0 ? std::nullopt : std::optional(unravelIndex(sums.largestErrorAt, pair.a.shape)),
        .meanAbs = static_cast<double>(errorRatio(sums.absoluteError, count)),
        .rmse = root(sums.squaredError, count),
        .cosine = std::clamp(static_cast<double>(errorRatio(sums.ab, std::sqrt(sums.aa * sums.bb))), -1.0, 1.0),
        .relL2 = root(sums.squaredError, sums.aa),
        .worstRow = totals.rows.worst(),
        .nonFiniteDifferences = sums.nonFiniteDifferences,
        .rmsA = root(sums.aa, count),
        .rmsB = root(sums.bb, count),
    };
}

} // namespace tl
