#include "model/compare/alignment.h"

#include "model/tensor/rearrange.h"
#include <algorithm>
#include <cmath>
#include <optional>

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

/// The mask's shape with a 1 for each axis of the tensor that it lacks.
std::optional<Shape> maskShapeWithin(const Shape& mask, const Shape& tensor)
{
    const Shape wanted = withoutUnitAxes(mask);
    Shape spread(tensor.size(), 1);
    std::size_t matched = 0;
    for (std::size_t axis = 0; axis < tensor.size() && matched < wanted.size(); ++axis) {
        // The last axis holds features, even where it happens to be as long as the sequence.
        const bool mayMatch = axis + 1 < tensor.size() || withoutUnitAxes(tensor) == wanted;
        if (tensor[axis] == wanted[matched] && mayMatch)
            spread[axis] = wanted[matched++];
    }
    return matched == wanted.size() && matched != 0 ? std::optional(spread) : std::nullopt;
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

bool maskFits(const Tensor& mask, const Tensor& tensor)
{
    return tensor.name != mask.name && !isComplex(tensor.dtype) && maskShapeWithin(mask.shape, tensor.shape);
}

Tensor maskedTensor(const Tensor& tensor, const Tensor& mask)
{
    Tensor repeated = stridedView(reshapedTensor(realTensor(mask), maskShapeWithin(mask.shape, tensor.shape).value()));
    for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis)
        repeated.strides[axis] = repeated.shape[axis] == 1 ? 0 : repeated.strides[axis];
    repeated.shape = tensor.shape;
    return formulaTensor(realTensor(tensor), &repeated, [](std::span<double> values, const double* keeps) {
        for (double& value : values)
            value = *keeps++ != 0 ? value : NAN;
    });
}

} // namespace tl
