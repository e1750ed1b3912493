#pragma once

#include "model/reduce/row_errors.h"

#include <cfloat>
#include <cstdint>

namespace tl {

// The cosine multiplies two sums of squares. 64-bit integers need no wider type, since `ExactValue` splits them.
static_assert(LDBL_MAX_EXP >= 8 * DBL_MAX_EXP && LDBL_MIN_EXP <= 8 * DBL_MIN_EXP,
              "the sums of a pair need a long double that holds the fourth power of any double");

/// Sums over a run of paired elements, without the places where either is NaN or infinite. The wider type keeps
/// the squares of F64 values in range.
struct PairSums {
    long double aa = 0;
    long double bb = 0;
    long double ab = 0;
    long double squaredError = 0;
    long double absoluteError = 0;
    double largestError = 0;
    std::uint64_t largestErrorAt = 0;
    std::uint64_t compared = 0;
    std::uint64_t nonFiniteDifferences = 0;

    bool operator==(const PairSums&) const = default;

    /// Of two equal errors it keeps the one at the lower position.
    void append(const PairSums& other)
    {
        aa += other.aa;
        bb += other.bb;
        ab += other.ab;
        squaredError += other.squaredError;
        absoluteError += other.absoluteError;
        if (other.largestError > largestError ||
            (other.largestError == largestError && other.largestErrorAt < largestErrorAt)) {
            largestError = other.largestError;
            largestErrorAt = other.largestErrorAt;
        }
        compared += other.compared;
        nonFiniteDifferences += other.nonFiniteDifferences;
    }
};

/// All that the metrics of a pair follow from.
struct PairTotals {
    PairSums sums;
    RowErrors rows;
    /// What has been seen of a row that has not ended.
    PairSums openRow;

    /// Takes the next run, which lies within one row.
    void append(const PairSums& run, bool endsRow)
    {
        sums.append(run);
        openRow.append(run);
        if (endsRow) {
            addRow(openRow);
            openRow = {};
        }
    }

    /// For a row whose sums are already in `sums`.
    void addRow(const PairSums& row) { rows.add(row.aa, row.squaredError, row.compared == 0); }
};

} // namespace tl
