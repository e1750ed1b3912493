#include "model/compare/row_errors.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>

namespace tl {
namespace {

/// 128 buckets to a doubling of the squared norm: norms in one differ by under 0.4%.
int bucketOf(long double squaredNorm)
{
    if (squaredNorm == 0)
        return INT_MIN;
    int exponent = 0;
    const auto fraction = static_cast<double>(std::frexp(squaredNorm, &exponent));
    return exponent * 128 + static_cast<int>(fraction * 256);
}

} // namespace

void RowErrors::Bucket::merge(const Bucket& other)
{
    rows += other.rows;
    squaredNorm = std::max(squaredNorm, other.squaredNorm);
    squaredError = std::max(squaredError, other.squaredError);
    squaredRatio = std::max(squaredRatio, other.squaredRatio);
}

void RowErrors::add(long double squaredNorm, long double squaredError)
{
    m_buckets[bucketOf(squaredNorm)].merge({1, squaredNorm, squaredError, errorRatio(squaredError, squaredNorm)});
}

void RowErrors::merge(const RowErrors& other)
{
    for (const auto& [key, bucket] : other.m_buckets)
        m_buckets[key].merge(bucket);
}

double RowErrors::worst() const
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
        worst = std::max(worst,
                         std::min(std::sqrt(bucket.squaredRatio), errorRatio(std::sqrt(bucket.squaredError), median)));
    return static_cast<double>(worst);
}

} // namespace tl
