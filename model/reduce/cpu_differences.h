#pragma once

#include "model/reduce/pair_totals.h"
#include "model/tensor/element_stream.h"
#include <stop_token>
#include <vector>

namespace tl {

/// `CpuReducer::differences`.
PairTotals sumDifferencesOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                               const std::stop_token& stop);

struct TileSums {
    PairTotals totals;
    /// The tile's share of each row, if it holds only parts of rows. Those are then not in `totals.rows`.
    std::vector<PairSums> rowParts;
};

/// For streams that are small enough to be read at once, on this thread.
TileSums sumTileOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength, bool holdsWholeRows);

} // namespace tl
