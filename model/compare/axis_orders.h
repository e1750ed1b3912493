#pragma once

#include "model/compare/comparison.h"

namespace tl {

// A conversion puts the axes of all its kernels in one order, such as OIHW into HWIO. The kernels whose axes differ in
// size show that order, and it then holds for those whose shape would allow others too.

class AxisOrderCensus {
public:
    /// Takes in the pairs of weights that have three to five axes.
    void add(std::span<const TensorPair> pairs);
    /// For each rank whose kernels are permuted, the steps that fit all of them.
    std::vector<Steps> usualOrders() const;

private:
    /// By rank.
    std::map<std::size_t, std::vector<PermuteStep>> m_fitting;
};

/// Those of the comparison's usual orders that the pair must choose from. Empty if it is free to take any.
std::vector<Steps> usualOrdersFor(const TensorPair& pair, const Comparison& comparison);

} // namespace tl
