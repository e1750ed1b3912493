#pragma once

#include <cstdint>
#include <unordered_map>

namespace tl {

/// Tracks the largest `|row of B - row of A| / max(|row of A|, median row norm of A)` to within 1%. Rows are
/// bucketed by their norm, so memory does not grow with their number.
class RowErrors {
public:
    void add(long double squaredNorm, long double squaredError);
    void merge(const RowErrors& other);
    double worst() const;

private:
    struct Bucket {
        std::uint64_t rows = 0;
        long double squaredNorm = 0; ///< The largest in the bucket, as are the next two.
        long double squaredError = 0;
        long double squaredRatio = 0;

        void merge(const Bucket& other);
    };

    std::unordered_map<int, Bucket> m_buckets;
};

/// 0 over 0 is 0, and anything else over 0 is infinite.
inline long double errorRatio(long double error, long double scale)
{
    return error == 0 ? 0 : error / scale;
}

} // namespace tl
