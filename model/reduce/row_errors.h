#pragma once

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>

#include <map>
#include <unordered_map>
#include <vector>

namespace tl {

/// 0 over 0 is 0, and anything else over 0 is infinite.
inline long double errorRatio(long double error, long double scale)
{
    return error == 0 ? 0 : error / scale;
}

/// Tracks `|row of B - row of A| / max(|row of A|, floor)` over all rows, for a floor that is known only at the end.
/// Rows are bucketed, so memory does not grow with their number.
class RowErrors {
public:
    /// In an empty row nothing was compared.
    void add(long double squaredNorm, long double squaredError, bool isEmpty)
    {
        m_emptyRows += isEmpty ? 1 : 0;
        const int key = bucketOf(squaredNorm);
        const long double squaredRatio = errorRatio(squaredError, squaredNorm);
        m_buckets[key].merge({1, squaredNorm, squaredError, squaredRatio});
        if (squaredError == 0)
            m_equalRows += isEmpty ? 0 : 1;
        else
            m_cells[cellOf(key, squaredNorm == 0 ? squaredError : squaredRatio)].merge({1, squaredNorm, squaredError});
    }

    void merge(const RowErrors& other)
    {
        m_emptyRows += other.m_emptyRows;
        m_equalRows += other.m_equalRows;
        for (const auto& [key, bucket] : other.m_buckets)
            m_buckets[key].merge(bucket);
        for (const auto& [key, cell] : other.m_cells)
            m_cells[key].merge(cell);
    }

    /// Keeps rows in which nothing was compared out of the median norm, as masked ones must be.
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

    long double medianNorm() const { return medianNormOf({m_buckets.begin(), m_buckets.end()}); }

    /// After a ReLU most rows may be zero, and the plain median with them.
    long double medianNonzeroNorm() const
    {
        std::map<int, Bucket> ascending(m_buckets.begin(), m_buckets.end());
        ascending.erase(bucketOf(0));
        return medianNormOf(ascending);
    }

    /// The largest, to within 1%.
    double worst() const { return worst(medianNorm()); }

    double worst(long double floor) const
    {
        long double worst = 0;
        for (const auto& [key, bucket] : m_buckets)
            worst = std::max(
                worst, std::min(std::sqrt(bucket.squaredRatio), errorRatio(std::sqrt(bucket.squaredError), floor)));
        return static_cast<double>(worst);
    }

    /// The largest error against a row's own norm, among the rows whose error is above `least`.
    double worstAbove(long double least) const
    {
        long double worst = 0;
        for (const auto& [key, bucket] : m_buckets) {
            if (bucket.squaredError > least * least)
                worst = std::max(worst, bucket.squaredRatio);
        }
        return static_cast<double>(std::sqrt(worst));
    }

    /// The lower median over the rows that are not empty, to within a quarter.
    double median(long double floor) const
    {
        std::vector<std::pair<long double, std::uint64_t>> errors{{0, m_equalRows}};
        std::uint64_t rows = m_equalRows;
        for (const auto& [key, cell] : m_cells) {
            errors.emplace_back(std::sqrt(errorRatio(cell.squaredError, std::max(cell.squaredNorm, floor * floor))),
                                cell.rows);
            rows += cell.rows;
        }
        std::sort(errors.begin(), errors.end()); // NOLINT(modernize-use-ranges): nvcc reads this file too.
        std::uint64_t passed = 0;
        for (const auto& [error, count] : errors) {
            passed += count;
            if (2 * passed >= rows)
                return static_cast<double>(error);
        }
        return 0;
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
            raise(squaredNorm, other.squaredNorm);
            raise(squaredError, other.squaredError);
            raise(squaredRatio, other.squaredRatio);
        }

        /// Storing a `long double` is slow, and seldom needed.
        static void raise(long double& largest, long double value)
        {
            if (value > largest) [[unlikely]]
                largest = value;
        }
    };

    /// 128 buckets to a doubling of the squared norm: norms in one differ by under 0.4%.
    static int bucketOf(long double squaredNorm)
    {
        if (squaredNorm == 0)
            return INT_MIN;
        // The same as below, from the bits of a double.
        if (const auto narrow = static_cast<double>(squaredNorm); std::isnormal(narrow))
            return static_cast<int>(std::bit_cast<std::int64_t>(narrow) >> 45) - 1021 * 128;
        int exponent = 0;
        const auto fraction = static_cast<double>(std::frexp(squaredNorm, &exponent));
        return exponent * 128 + static_cast<int>(fraction * 256);
    }

    /// Four cells to a doubling of the squared norm, and four to one of the squared error.
    static std::int64_t cellOf(int normBucket, long double squaredError)
    {
        const auto bits = std::bit_cast<std::int64_t>(static_cast<double>(squaredError));
        return std::int64_t{normBucket >> 5} * (1 << 14) + (bits >> 50);
    }

    static long double medianNormOf(const std::map<int, Bucket>& ascending)
    {
        std::uint64_t rows = 0;
        for (const auto& [key, bucket] : ascending)
            rows += bucket.rows;
        const auto normOfRank = [&](std::uint64_t rank) {
            auto entry = ascending.begin();
            for (; rank >= entry->second.rows; ++entry)
                rank -= entry->second.rows;
            return std::sqrt(entry->second.squaredNorm);
        };
        return rows == 0 ? 0 : (normOfRank((rows - 1) / 2) + normOfRank(rows / 2)) / 2;
    }

    std::unordered_map<int, Bucket> m_buckets;
    /// The rows that differ, by norm and by error.
    std::unordered_map<std::int64_t, Bucket> m_cells;
    std::uint64_t m_equalRows = 0;
    std::uint64_t m_emptyRows = 0;
};

} // namespace tl
