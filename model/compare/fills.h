#pragma once

#include "model/compare/pair_metrics.h"

namespace tl {

/// Looks for fill values in a pair of floats that `metrics` describes, and if there are any, measures the norms again
/// without them. The fill values are held against each other too, and the relative error is the larger of the two.
PairMetrics setFillsAside(const AlignedPair& pair, const PairMetrics& metrics, Reducer& reducer,
                          const std::stop_token& stop);

/// The sides with NaN in place of their fill values.
AlignedPair withoutFills(const AlignedPair& pair, const Fills& fills);

} // namespace tl
