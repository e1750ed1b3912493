#include "model/layout/steps.h"

#include "model/core/arithmetic.h"
#include "model/core/limits.h"
#include "model/reduce/exact_value.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/slice.h"
#include <algorithm>
#include <cassert>
#include <cmath>

namespace tl {
namespace {

std::optional<std::size_t> axisIn(const Shape& shape, std::int64_t axis)
{
    const std::int64_t rank = std::ssize(shape);
    if (axis < -rank || axis >= rank)
        return std::nullopt;
    return axis < 0 ? axis + rank : axis;
}

/// The same values as [what comes before the axis, `middle`..., what comes after it].
Tensor withAxisSplit(const Tensor& tensor, std::size_t axis, const Shape& middle)
{
    const std::uint64_t inner = rowMajorStrides(tensor.shape)[axis];
    Shape shape{tensor.elementCount() / inner / elementsOf(middle)};
    shape.insert(shape.end(), middle.begin(), middle.end());
    shape.push_back(inner);
    return reshapedTensor(tensor, shape);
}

// For each kind of step: the shape that it gives, and the view.

std::optional<Shape> resultOf(const SliceStep& step, Shape shape)
{
    const std::optional<AxisPart> part = partOf(shape, step);
    if (!part)
        return std::nullopt;
    shape[part->axis] = shape[part->axis] / part->block * part->count;
    return shape;
}

Tensor viewThrough(const SliceStep& step, const Tensor& tensor)
{
    const AxisPart part = partOf(tensor.shape, step).value();
    const bool hasBlocks = part.block != tensor.shape[part.axis];
    const Tensor whole = hasBlocks ? withAxisSplit(tensor, part.axis, {part.block}) : tensor;
    Slice slice = wholeSlice(whole.shape);
    slice[hasBlocks ? 1 : part.axis] = {part.start, part.count};
    return slicedTensor(whole, slice);
}

std::optional<Shape> resultOf(const ReshapeStep& step, const Shape& before)
{
    std::uint64_t left = elementsOf(before);
    if (left == 0 && std::ranges::count(step.sizes, 0) != 0 && std::ranges::count(step.sizes, -1) == 0)
        return Shape(step.sizes.begin(), step.sizes.end());
    for (const std::int64_t size : step.sizes) {
        if (size == -1)
            continue;
        if (size <= 0 || left % size != 0)
            return std::nullopt;
        left /= size;
    }
    const auto open = std::ranges::count(step.sizes, -1);
    if (open > 1 || (open == 0 && left != 1) || step.sizes.size() > limits::rank)
        return std::nullopt;
    Shape shape;
    for (const std::int64_t size : step.sizes)
        shape.push_back(size == -1 ? left : size);
    return shape;
}

Tensor viewThrough(const ReshapeStep& /*step*/, const Tensor& tensor)
{
    return tensor;
}

std::optional<Shape> resultOf(const PermuteStep& step, const Shape& before)
{
    if (!std::ranges::is_permutation(step.order, axesInOrder(before.size())))
        return std::nullopt;
    Shape shape;
    for (const std::size_t axis : step.order)
        shape.push_back(before[axis]);
    return shape;
}

Tensor viewThrough(const PermuteStep& step, const Tensor& tensor)
{
    return permutedTensor(tensor, step.order);
}

std::optional<Shape> resultOf(const TransposeStep& step, Shape shape)
{
    const auto first = axisIn(shape, step.first);
    const auto second = axisIn(shape, step.second);
    if (!first || !second)
        return std::nullopt;
    std::swap(shape[*first], shape[*second]);
    return shape;
}

Tensor viewThrough(const TransposeStep& step, const Tensor& tensor)
{
    std::vector<std::size_t> order = axesInOrder(tensor.shape.size());
    std::swap(order[axisIn(tensor.shape, step.first).value()], order[axisIn(tensor.shape, step.second).value()]);
    return permutedTensor(tensor, order);
}

std::optional<Shape> resultOf(const InterleaveStep& step, const Shape& shape)
{
    const auto axis = axisIn(shape, step.axis);
    const bool fits =
        axis && step.block > 0 && step.ways > 0 && shape[*axis] % step.block == 0 && step.block % step.ways == 0;
    return fits ? std::optional(shape) : std::nullopt;
}

Tensor viewThrough(const InterleaveStep& step, const Tensor& tensor)
{
    const auto ways = static_cast<std::uint64_t>(step.ways);
    const std::uint64_t length = step.block / ways;
    const Shape parts = step.isUndone ? Shape{length, ways} : Shape{ways, length};
    return viewThrough(TransposeStep{1, 2}, withAxisSplit(tensor, axisIn(tensor.shape, step.axis).value(), parts));
}

std::optional<Shape> resultOf(const ReverseStep& step, const Shape& shape)
{
    return axisIn(shape, step.axis) ? std::optional(shape) : std::nullopt;
}

Tensor viewThrough(const ReverseStep& step, const Tensor& tensor)
{
    return reversedTensor(tensor, axisIn(tensor.shape, step.axis).value());
}

std::optional<Shape> resultOf(const ScaleStep& /*step*/, const Shape& shape)
{
    return shape;
}

void requireRealValues(const Tensor& tensor, const std::string& verb)
{
    if (isComplex(tensor.dtype) || isWideInteger(tensor.dtype))
        throw tensor.blame(Error("a layout cannot " + verb + " values of " + std::string(info(tensor.dtype).name)));
}

Tensor viewThrough(const ScaleStep& step, const Tensor& tensor)
{
    requireRealValues(tensor, "scale");
    return formulaTensor(tensor, nullptr, [factor = step.factor](std::span<double> values, const double*) {
        for (double& value : values)
            value *= factor;
    });
}

std::optional<Shape> resultOf(const OffsetStep& /*step*/, const Shape& shape)
{
    return shape;
}

Tensor viewThrough(const OffsetStep& step, const Tensor& tensor)
{
    requireRealValues(tensor, "add to");
    return formulaTensor(tensor, nullptr, [amount = step.amount](std::span<double> values, const double*) {
        for (double& value : values)
            value += amount;
    });
}

std::optional<Shape> shapeAfterOne(const Shape& shape, const LayoutStep& step)
{
    return std::visit([&](const auto& each) { return resultOf(each, shape); }, step);
}

std::optional<Shape> shapeBeforeSlice(Shape shape, const SliceStep& step)
{
    const auto axis = axisIn(shape, step.axis);
    if (!axis || step.start < 0 || step.stop.value_or(1) <= 0)
        return std::nullopt;
    const std::int64_t width = step.stop.value_or(step.block) - step.start;
    if (step.block == 0)
        shape[*axis] += step.start;
    else if (width > 0)
        shape[*axis] = checkedProduct(shape[*axis] / width, step.block);
    return shape;
}

} // namespace

bool isUsableScale(double factor)
{
    return std::abs(factor) > 1e-18 && std::abs(factor) < 1e18;
}

Steps followedBy(Steps steps, const Steps& later)
{
    steps.insert(steps.end(), later.begin(), later.end());
    return steps;
}

std::optional<AxisPart> partOf(const Shape& shape, const SliceStep& slice)
{
    const auto axis = axisIn(shape, slice.axis);
    if (!axis || slice.block < 0 || shape[*axis] == 0 || (slice.block != 0 && shape[*axis] % slice.block != 0))
        return std::nullopt;
    const std::int64_t block = slice.block != 0 ? slice.block : static_cast<std::int64_t>(shape[*axis]);
    if (block < 0)
        return std::nullopt;
    const auto placeOf = [&](std::int64_t index) { return index < 0 ? index + block : index; };
    const std::int64_t start = placeOf(slice.start);
    const std::int64_t stop = placeOf(slice.stop.value_or(block));
    if (start < 0 || start >= stop || stop > block)
        return std::nullopt;
    return AxisPart{*axis, static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(stop - start),
                    static_cast<std::uint64_t>(block)};
}

std::optional<Shape> shapeAfter(Shape shape, const Steps& steps)
{
    std::optional<Shape> result = std::move(shape);
    for (auto step = steps.begin(); result && step != steps.end(); ++step)
        result = shapeAfterOne(*result, *step);
    return result;
}

std::optional<Shape> shapeBefore(Shape shape, const Steps& steps)
{
    std::optional<Shape> before = shape;
    for (auto step = steps.rbegin(); before && step != steps.rend(); ++step) {
        const auto* permute = std::get_if<PermuteStep>(&*step);
        if (std::holds_alternative<ReshapeStep>(*step) || (permute != nullptr && !resultOf(*permute, *before)))
            return std::nullopt;
        const auto* slice = std::get_if<SliceStep>(&*step);
        before = slice != nullptr ? shapeBeforeSlice(*before, *slice) : shapeAfterOne(*before, inverseOf(*step, {}));
    }
    return before && shapeAfter(*before, steps) == shape ? before : std::nullopt;
}

Tensor laidOut(Tensor tensor, const Steps& steps)
{
    for (const LayoutStep& step : steps) {
        const Shape shape = shapeAfterOne(tensor.shape, step).value();
        if (tensor.elementCount() == 0) {
            tensor.shape = shape;
            tensor.strides.clear();
            continue;
        }
        tensor = reshapedTensor(std::visit([&](const auto& each) { return viewThrough(each, tensor); }, step), shape);
    }
    return tensor;
}

LayoutStep inverseOf(const LayoutStep& step, const Shape& before)
{
    assert(!std::holds_alternative<SliceStep>(step) && "what a slice drops cannot be brought back");
    if (std::holds_alternative<ReshapeStep>(step))
        return ReshapeStep{{before.begin(), before.end()}};
    if (const auto* permute = std::get_if<PermuteStep>(&step)) {
        PermuteStep inverse{axesInOrder(permute->order.size())};
        std::ranges::sort(inverse.order, {}, [&](std::size_t axis) { return permute->order[axis]; });
        return inverse;
    }
    if (const auto* interleave = std::get_if<InterleaveStep>(&step))
        return InterleaveStep{interleave->axis, interleave->block, interleave->ways, !interleave->isUndone};
    if (const auto* scale = std::get_if<ScaleStep>(&step))
        return ScaleStep{1 / scale->factor};
    if (const auto* offset = std::get_if<OffsetStep>(&step))
        return OffsetStep{-offset->amount};
    return step;
}

} // namespace tl
