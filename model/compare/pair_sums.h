#pragma once

#include "model/tensor/dtype.h"

#include <vector>

namespace tl {

/// Sums over a run of paired elements. The wider type keeps the squares of F64 values in range.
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

    /// `later` must follow this run, so that a tie keeps the lowest position.
    void append(const PairSums& later);
};

/// Some elements of one side, as stored and decoded.
struct DecodedBlock {
    DType dtype;
    const std::byte* elements = nullptr;
    std::vector<double> values;

    void load(const std::byte* from, std::size_t count);
};

/// Sums `count` elements from `first` within the blocks, which begin at position `origin` of their tensors. The
/// place of the largest error is only looked for if that exceeds `errorToBeat`.
PairSums sumPair(const DecodedBlock& a, const DecodedBlock& b, std::size_t first, std::size_t count,
                 std::uint64_t origin, double errorToBeat);

} // namespace tl
