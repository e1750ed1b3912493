#pragma once

#include "model/reduce/column_errors.h"
#include "model/reduce/pair_totals.h"
#include "model/tensor/element_stream.h"
#include <stop_token>
#include <vector>

namespace tl {

/// `CpuReducer::differences`. For real floats, the same pass can add to `columns`.
PairTotals sumDifferencesOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                               const std::stop_token& stop, ColumnErrors* columns = nullptr);

struct TileSums {
    PairTotals totals;
    /// The tile's share of each row, if it holds only parts of rows. Those are then not in `totals.rows`.
    std::vector<PairSums> rowParts;
};

/// For streams that are small enough to be read at once, on this thread. `columns` is empty, or as long as a row and
/// gains the sums of B − A.
TileSums sumTileOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength, bool holdsWholeRows,
                      std::span<double> columns);

} // namespace tl
