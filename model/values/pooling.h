#pragma once

#include "model/tensor/tensor.h"
#include <cmath>
#include <stop_token>
#include <vector>

namespace tl {

/// A run of rows or columns, cut into blocks of equal length but for the last.
struct BlockedSpan {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    std::uint64_t block = 1;

    /// Covers `[low, high)` of an axis of `size` with blocks that are at least one pixel long. They start at
    /// multiples of their length, so that panning does not change what is pooled together.
    static BlockedSpan covering(double low, double high, std::uint64_t size, double pixelsPerElement);

    bool operator==(const BlockedSpan&) const = default;
    std::size_t blocks() const;
};

/// What a block of elements comes to.
struct Pool {
    /// Of the finite values; `min > max` if there is none.
    double min = HUGE_VAL;
    double max = -HUGE_VAL;
    double sum = 0;
    std::uint64_t finite : 61 = 0;
    std::uint64_t hasNan : 1 = 0;
    std::uint64_t hasPosInf : 1 = 0;
    std::uint64_t hasNegInf : 1 = 0;

    void merge(const Pool& other);
    bool hasNonFinite() const { return hasNan || hasPosInf || hasNegInf; }
    /// The finite value that is furthest from `centre`.
    double extreme(double centre) const { return centre - min > max - centre ? min : max; }
    double mean() const { return min == max ? min : sum / static_cast<double>(finite); }
};

/// The size of the finite values in a block of rows or columns.
struct Profile {
    double squares = 0;
    double maxAbs = 0;
    std::uint64_t finite = 0;

    void merge(const Profile& other);
    double rms() const { return finite == 0 ? 0 : std::min(maxAbs, std::sqrt(squares / static_cast<double>(finite))); }
};

/// A part of a matrix at screen resolution. Every element counts: nothing is sampled.
struct PooledMatrix {
    BlockedSpan rows;
    BlockedSpan columns;
    /// Row-major.
    std::vector<Pool> cells;
    std::vector<Profile> rowProfile;
    std::vector<Profile> columnProfile;

    const Pool& at(std::size_t row, std::size_t column) const { return cells[row * columnProfile.size() + column]; }
};

/// Streams a part of a real tensor of two axes, on all cores.
PooledMatrix poolMatrix(const Tensor& matrix, BlockedSpan rows, BlockedSpan columns, const std::stop_token& stop);

} // namespace tl
