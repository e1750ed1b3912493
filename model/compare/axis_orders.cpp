#include "model/compare/axis_orders.h"

#include <algorithm>

namespace tl {
namespace {

bool isPairOfKernels(const TensorPair& pair)
{
    constexpr std::size_t fewestAxes = 3;
    constexpr std::size_t mostAxes = 5;
    const std::size_t rank = pair.a->shape.size();
    const auto isKernel = [](const std::string& name) { return name.ends_with("weight") || name.ends_with("kernel"); };
    return rank >= fewestAxes && rank <= mostAxes && pair.layout.a.empty() && pair.layout.b.empty() &&
           std::ranges::is_permutation(pair.a->shape, pair.b->shape) &&
           (isKernel(pair.nameA()) || isKernel(pair.nameB()));
}

std::vector<PermuteStep> allOrdersOf(std::size_t rank)
{
    std::vector<PermuteStep> orders{{axesInOrder(rank)}};
    for (PermuteStep step = orders.front(); std::ranges::next_permutation(step.order).found;)
        orders.push_back(step);
    return orders;
}

} // namespace

void AxisOrderCensus::add(std::span<const TensorPair> pairs)
{
    for (const TensorPair& pair : pairs) {
        if (!isPairOfKernels(pair))
            continue;
        const auto [orders, isNew] = m_fitting.try_emplace(pair.a->shape.size());
        if (isNew)
            orders->second = allOrdersOf(orders->first);
        std::erase_if(orders->second,
                      [&](const PermuteStep& step) { return shapeAfter(pair.b->shape, {step}) != pair.a->shape; });
    }
}

std::vector<Steps> AxisOrderCensus::usualOrders() const
{
    std::vector<Steps> usual;
    for (const auto& [rank, orders] : m_fitting) {
        // Where the axes fit as they are, nothing says that they were permuted.
        if (orders.empty() || orders.front().order == axesInOrder(rank))
            continue;
        for (const PermuteStep& step : orders)
            usual.push_back({step});
    }
    return usual;
}

std::vector<Steps> usualOrdersFor(const TensorPair& pair, const Comparison& comparison)
{
    std::vector<Steps> orders;
    if (!comparison.options.sameShapes && isPairOfKernels(pair))
        std::ranges::copy_if(comparison.usualAxisOrders, std::back_inserter(orders),
                             [&](const Steps& steps) { return shapeAfter(pair.b->shape, steps) == pair.a->shape; });
    return orders;
}

} // namespace tl
