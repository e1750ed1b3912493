#include "model/compare/alignment.h"

#include "model/tensor/rearrange.h"
#include <algorithm>

namespace tl {
namespace {

using AxisOrder = std::vector<std::size_t>;

void extendOrders(const Shape& a, const Shape& b, AxisOrder& order, std::vector<AxisOrder>& found)
{
    constexpr std::size_t mostTries = 24;
    if (order.size() == a.size())
        return found.push_back(order);
    for (std::size_t axis = 0; axis < b.size() && found.size() < mostTries; ++axis) {
        if (b[axis] != a[order.size()] || std::ranges::count(order, axis) != 0)
            continue;
        order.push_back(axis);
        extendOrders(a, b, order, found);
        order.pop_back();
    }
}

} // namespace

std::vector<AxisOrder> permutationsBetween(const Shape& a, const Shape& b)
{
    const Shape target = withoutUnitAxes(a);
    const Shape source = withoutUnitAxes(b);
    if (target == source)
        return {AxisOrder()};
    std::vector<AxisOrder> found;
    if (AxisOrder order; std::ranges::is_permutation(target, source))
        extendOrders(target, source, order, found);
    return found;
}

Tensor alignedTo(const Shape& shape, const Tensor& tensor, const AxisOrder& permutation)
{
    return reshapedTensor(permutation.empty()
                              ? tensor
                              : permutedTensor(reshapedTensor(tensor, withoutUnitAxes(tensor.shape)), permutation),
                          shape);
}

} // namespace tl
