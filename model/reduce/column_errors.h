#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace tl {

/// The sum of B − A down each column of a pair. Safe to add to from several threads. Their order changes only
/// the last bits, which nothing shows.
class ColumnErrors {
public:
    explicit ColumnErrors(std::uint64_t width) : m_sums(width) {}

    /// Takes sums for the columns from `first` on.
    void add(std::uint64_t first, std::span<const double> sums)
    {
        const std::scoped_lock lock(m_mutex);
        for (std::size_t i = 0; i < sums.size(); ++i)
            m_sums[first + i] += sums[i];
    }

    /// Call it once all has been added.
    long double squaredNorm() const
    {
        long double squares = 0;
        for (const long double sum : m_sums)
            squares += sum * sum;
        return squares;
    }

private:
    std::mutex m_mutex;
    std::vector<double> m_sums;
};

} // namespace tl
