#include "model/tensor/slice.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <cassert>
#include <charconv>
#include <fmt/core.h>
#include <optional>

namespace tl {
namespace {

std::int64_t wholeNumber(std::string_view text)
{
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), number);
    if (error != std::errc() || end != text.end() || number == INT64_MIN)
        throw Error::mismatch("slice", "an index or start:stop:step", "'" + std::string(text) + "'");
    return number;
}

AxisSlice parseAxis(std::string_view text, std::uint64_t length, std::size_t axis)
{
    const auto size = static_cast<std::int64_t>(std::min<std::uint64_t>(length, INT64_MAX));
    const std::vector<std::string_view> parts = trimmedParts(text, ':');
    if (parts.size() == 1 || parts.size() > 3) {
        const std::int64_t index = wholeNumber(text);
        if (index < -size || index >= size)
            throw Error(fmt::format("index {} is outside axis {}, which has size {}", index, axis, size));
        return {static_cast<std::uint64_t>(index < 0 ? index + size : index), 1, 1, false};
    }
    const std::int64_t step = parts.size() == 3 && !parts[2].empty() ? wholeNumber(parts[2]) : 1;
    if (step == 0)
        throw Error("the step of a slice cannot be 0");
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const std::int64_t highest = size + lowest;
    const auto bound = [&](std::string_view part, std::int64_t otherwise) {
        if (part.empty())
            return otherwise;
        const std::int64_t given = wholeNumber(part);
        return std::clamp(given < 0 ? given + size : given, lowest, highest);
    };
    const std::int64_t start = bound(parts[0], step > 0 ? lowest : highest);
    const std::int64_t stop = bound(parts[1], step > 0 ? highest : lowest);
    const std::uint64_t count =
        divideRoundingUp(std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0), std::abs(step));
    return {count == 0 ? 0 : static_cast<std::uint64_t>(start), count, count > 1 ? step : 1};
}

std::string axisText(const AxisSlice& axis, std::uint64_t size)
{
    if (!axis.keepsAxis)
        return std::to_string(axis.start);
    if (axis.count == 0)
        return ":0";
    const auto stop = static_cast<std::int64_t>(axis.indexAt(axis.count - 1)) + (axis.step > 0 ? 1 : -1);
    const bool startsAtEnd = axis.start == (axis.step > 0 ? 0 : size - 1);
    return (startsAtEnd ? "" : std::to_string(axis.start)) + ":" +
           (axis.indexAt(axis.count) >= size ? "" : std::to_string(stop)) +
           (axis.step == 1 ? "" : ":" + std::to_string(axis.step));
}

} // namespace

Slice wholeSlice(const Shape& shape)
{
    Slice slice;
    for (const std::uint64_t size : shape)
        slice.push_back({.count = size});
    return slice;
}

Slice parseSlice(std::string_view text, const Shape& shape)
{
    text = trimmed(text);
    if (text.starts_with('[') && text.ends_with(']'))
        text = text.substr(1, text.size() - 2);
    std::vector<std::string_view> parts = trimmedParts(text, ',');
    if (parts.back().empty())
        parts.pop_back();
    const auto ellipses = static_cast<std::size_t>(std::ranges::count(parts, "..."));
    if (ellipses > 1)
        throw Error("a slice can have only one '...'");
    const std::size_t given = parts.size() - ellipses;
    if (given > shape.size())
        throw Error(
            fmt::format("the slice has {}, too many for the shape {}", counted(given, "part"), displayList(shape)));

    Slice slice = wholeSlice(shape);
    std::size_t axis = 0;
    for (const std::string_view part : parts) {
        if (part != "...")
            slice[axis] = parseAxis(part, shape[axis], axis);
        axis += part == "..." ? shape.size() - given : 1;
    }
    return slice;
}

std::string sliceText(const Slice& slice, const Shape& shape)
{
    std::string text;
    for (std::size_t axis = 0; axis < slice.size(); ++axis)
        text += (axis == 0 ? "" : ", ") + axisText(slice[axis], shape[axis]);
    return text;
}

Tensor slicedTensor(const Tensor& tensor, const Slice& slice)
{
    assert(slice.size() == tensor.shape.size() && "a slice has a part for every axis");
    if (slice == wholeSlice(tensor.shape))
        return tensor;
    Tensor view = stridedView(tensor);
    const Shape strides = std::exchange(view.strides, {});
    view.shape.clear();
    std::vector<std::size_t> reversed;
    for (std::size_t axis = 0; axis < slice.size(); ++axis) {
        const AxisSlice& part = slice[axis];
        const std::uint64_t lowest = part.step > 0 ? part.start : part.indexAt(part.count - 1);
        view.byteOffset += lowest * strides[axis] * elementBytes(view.dtype);
        if (!part.keepsAxis)
            continue;
        if (part.step < 0)
            reversed.push_back(view.shape.size());
        view.shape.push_back(part.count);
        view.strides.push_back(strides[axis] * std::abs(part.step));
    }
    for (const std::size_t axis : reversed)
        view = reversedTensor(view, axis);
    return view;
}

} // namespace tl
