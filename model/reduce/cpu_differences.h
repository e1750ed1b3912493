#pragma once

#include "model/reduce/column_errors.h"
#include "model/reduce/cuts.h"
#include "model/reduce/pair_totals.h"
#include "model/reduce/run_sums.h"

#include <vector>

/// The sums of one chunk or one tile of a pair, on this thread.
namespace tl {

struct Rows {
    std::uint64_t length = 0;
    /// False if these are only parts of the tensor's rows. They are then left out of `PairTotals::rows`.
    bool areWhole = true;
};

/// For real floats, the same pass can add to `columns`.
PairTotals sumChunkOnCpu(const ElementStream& a, const ElementStream& b, ElementRange chunk, Rows rows,
                         ColumnErrors* columns);

/// The same, from the sound runs that a device has summed.
PairTotals totalsOfRuns(std::span<const FloatRun> runs, ElementRange chunk, Rows rows);

struct TileSums {
    PairTotals totals;
    /// The tile's share of each row, if it holds only parts of rows.
    std::vector<PairSums> rowParts;
};

/// For streams that are small enough to be read at once. `columns` is empty, or as long as a row and gains the sums of
/// B − A.
TileSums sumTileOnCpu(const ElementStream& a, const ElementStream& b, Rows rows, std::span<double> columns);

} // namespace tl
