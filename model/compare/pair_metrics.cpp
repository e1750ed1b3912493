#include "model/compare/pair_metrics.h"

#include "model/compare/paired_values.h"
#include "model/reduce/cpu_differences.h"
#include "model/reduce/cpu_reducer.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tiling.h"

#include <cassert>

namespace tl {
namespace {

/// Its sums take 128 MiB.
constexpr std::uint64_t widestRowToShare = 1 << 24;

/// Putting the elements in order is most of the work and falls to the CPU, so that does the sums too.
PairTotals sumInTiles(const AlignedPair& pair, ColumnErrors* columns, const std::stop_token& stop)
{
    const Tiling tiling = Tiling::forCopying(std::array{pair.a, pair.b});
    std::size_t rowAxis = pair.a.shape.size() - 1;
    while (pair.a.shape[rowAxis] == 1)
        --rowAxis;
    const std::uint64_t tilesPerRow = tiling.countAlong(rowAxis);
    const auto sumOne = [&](std::uint64_t number) {
        const Tile tile = tiling.tile(number);
        std::vector<double> columnSums(columns != nullptr ? tile.shape[rowAxis] : 0);
        TileSums part = sumTileOnCpu(SideReader(partIn(tile, pair.a)), SideReader(partIn(tile, pair.b)),
                                     {tile.shape[rowAxis], tilesPerRow == 1}, columnSums);
        if (columns != nullptr)
            columns->add(tile.origin[rowAxis], columnSums);
        part.totals.sums.largestErrorAt = tiling.positionOf(tile, part.totals.sums.largestErrorAt);
        return part;
    };

    PairTotals totals;
    std::vector<PairSums> openRows;
    std::uint64_t merged = 0;
    const auto merge = [&](const TileSums& part) {
        totals.sums.append(part.totals.sums);
        totals.rows.merge(part.totals.rows);
        openRows.resize(part.rowParts.size());
        for (std::size_t row = 0; row < openRows.size(); ++row)
            openRows[row].append(part.rowParts[row]);
        if (++merged % tilesPerRow != 0)
            return;
        for (const PairSums& row : std::exchange(openRows, {}))
            totals.addRow(row);
    };
    // The parts of rows take memory, so few tiles are held at a time.
    constexpr std::uint64_t tilesAtOnce = 64;
    for (std::uint64_t first = 0; first < tiling.count(); first += tilesAtOnce) {
        parallelInOrder(
            std::min(tilesAtOnce, tiling.count() - first), stop, [&](std::uint64_t i) { return sumOne(first + i); },
            merge);
    }
    return totals;
}

PairTotals sumPair(const AlignedPair& pair, ColumnErrors* columns, Reducer& reducer, const std::stop_token& stop)
{
    // These come first since they refuse a tensor that is beyond the limits, which none of its tiles is.
    const SideReader a(pair.a);
    const SideReader b(pair.b);
    if (isPermuted(pair.a) || isPermuted(pair.b))
        return sumInTiles(pair, columns, stop);
    const std::uint64_t rowLength = rowLengthOf(pair.a.shape);
    return columns != nullptr ? CpuReducer().sumPair(a, b, rowLength, columns, stop)
                              : reducer.differences(a, b, rowLength, stop);
}

} // namespace

std::uint64_t rowLengthOf(const Shape& shape)
{
    const Shape axes = withoutUnitAxes(shape);
    return axes.empty() ? 1 : std::max<std::uint64_t>(axes.back(), 1);
}

PairMetrics measurePair(const AlignedPair& pair, Reducer& reducer, const std::stop_token& stop)
{
    assert(pair.a.shape == pair.b.shape && "the pair is aligned");
    const std::uint64_t rowLength = rowLengthOf(pair.a.shape);
    std::optional<ColumnErrors> columns;
    if (pair.needsSharedError && pair.a.elementCount() > rowLength && rowLength <= widestRowToShare)
        columns.emplace(rowLength);
    PairTotals totals = sumPair(pair, columns ? &*columns : nullptr, reducer, stop);
    if (pair.isMasked)
        totals.rows.dropEmptyRows();

    const PairSums& sums = totals.sums;
    const auto count = static_cast<long double>(sums.compared);
    const auto root = [](long double squared, long double scale) {
        return static_cast<double>(std::sqrt(errorRatio(squared, scale)));
    };
    const long double typicalNorm = totals.rows.medianNonzeroNorm();
    const long double rows = count / rowLength;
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
        .largestRowNormOfA = static_cast<double>(totals.rows.largestNorm()),
        .worstRowAmongNonzero = totals.rows.worst(typicalNorm),
        .medianRow = totals.rows.median(typicalNorm),
        .worstOutlyingRow = totals.rows.worstAbove(2 * root(sums.squaredError, rows)),
        .sharedError = columns ? static_cast<double>(errorRatio(columns->squaredNorm(), rows * sums.squaredError)) : 1,
    };
}

} // namespace tl
