#pragma once

#include "model/reduce/host_device.h"

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <map>
#include <unordered_map>

namespace tl {

// The cosine multiplies two sums of squares. 64-bit integers need no wider type, since `ExactValue` splits them.
static_assert(LDBL_MAX_EXP >= 8 * DBL_MAX_EXP && LDBL_MIN_EXP <= 8 * DBL_MIN_EXP,
              "the sums of a pair need a long double that holds the fourth power of any double");

/// 0 over 0 is 0, and anything else over 0 is infinite.
inline long double errorRatio(long double error, long double scale)
{
    return error == 0 ? 0 : error / scale;
}

/// Adds one run's sums to another's, for the CPU's `PairSums` and the GPU's narrower ones alike. Of two equal errors it
/// keeps the one at the lower position.
template <class Sums>
TL_HOST_DEVICE void mergePairSums(Sums& sums, const Sums& other)
{
    sums.aa += other.aa;
    sums.bb += other.bb;
    sums.ab += other.ab;
    sums.squaredError += other.squaredError;
    sums.absoluteError += other.absoluteError;
    if (other.largestError > sums.largestError ||
        (other.largestError == sums.largestError && other.largestErrorAt < sums.largestErrorAt)) {
        sums.largestError = other.largestError;
        sums.largestErrorAt = other.largestErrorAt;
    }
    sums.compared += other.compared;
    sums.nonFiniteDifferences += other.nonFiniteDifferences;
}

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

    void append(const PairSums& other) { mergePairSums(*this, other); }
};

/// Tracks the largest `|row of B - row of A| / max(|row of A|, median row norm of A)` to within 1%. Rows are
/// bucketed by their norm, so memory does not grow with their number.
class RowErrors {
public:
    void add(const PairSums& row)
    {
        m_emptyRows += row.compared == 0 ? 1 : 0;
        m_buckets[bucketOf(row.aa)].merge({1, row.aa, row.squaredError, errorRatio(row.squaredError, row.aa)});
    }

    void merge(const RowErrors& other)
    {
        m_emptyRows += other.m_emptyRows;
        for (const auto& [key, bucket] : other.m_buckets)
            m_buckets[key].merge(bucket);
    }

    /// Keeps rows in which nothing was compared out of the median, as masked ones must be.
    void dropEmptyRows()
    {
        m_buckets[bucketOf(0)].rows -= m_emptyRows;
        m_emptyRows = 0;
    }

    /// No value of A is larger than this.
    long double largestNorm() const
    {
        long double largest = 0;
        for (const auto& [key, bucket] : m_buckets)
            largest = std::max(largest, bucket.squaredNorm);
        return std::sqrt(largest);
    }

    double worst() const
    {
        const std::map<int, Bucket> ascending(m_buckets.begin(), m_buckets.end());
        std::uint64_t rows = 0;
        for (const auto& [key, bucket] : ascending)
            rows += bucket.rows;
        const auto normOfRank = [&](std::uint64_t rank) {
            auto entry = ascending.begin();
            for (; rank >= entry->second.rows; ++entry)
                rank -= entry->second.rows;
            return std::sqrt(entry->second.squaredNorm);
        };
        if (rows == 0)
            return 0;
        const long double median = (normOfRank((rows - 1) / 2) + normOfRank(rows / 2)) / 2;
        long double worst = 0;
        for (const auto& [key, bucket] : ascending)
            worst = std::max(
                worst, std::min(std::sqrt(bucket.squaredRatio), errorRatio(std::sqrt(bucket.squaredError), median)));
        return static_cast<double>(worst);
    }

private:
    struct Bucket {
        std::uint64_t rows = 0;
        long double squaredNorm = 0; ///< The largest in the bucket, as are the next two.
        long double squaredError = 0;
        long double squaredRatio = 0;

        void merge(const Bucket& other)
        {
            rows += other.rows;
            squaredNorm = std::max(squaredNorm, other.squaredNorm);
            squaredError = std::max(squaredError, other.squaredError);
            squaredRatio = std::max(squaredRatio, other.squaredRatio);
        }
    };

    /// 128 buckets to a doubling of the squared norm: norms in one differ by under 0.4%.
    static int bucketOf(long double squaredNorm)
    {
        if (squaredNorm == 0)
            return INT_MIN;
        int exponent = 0;
        const auto fraction = static_cast<double>(std::frexp(squaredNorm, &exponent));
        return exponent * 128 + static_cast<int>(fraction * 256);
    }

    std::unordered_map<int, Bucket> m_buckets;
    std::uint64_t m_emptyRows = 0;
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
            rows.add(openRow);
            openRow = {};
        }
    }
};

} // namespace tl
