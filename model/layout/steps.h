#pragma once

#include "model/tensor/tensor.h"
#include <optional>
#include <variant>

namespace tl {

// The steps that lay a tensor out in another way. A negative axis counts from the last.

/// Keeps `start:stop` of an axis, as Python does.
struct SliceStep {
    std::int64_t axis = 0;
    std::int64_t start = 0;
    std::optional<std::int64_t> stop;
    /// If it is not 0, the range is taken of each block of this length, as when q, k and v alternate head by head.
    std::int64_t block = 0;

    bool operator==(const SliceStep&) const = default;
};

struct ReshapeStep {
    /// One may be -1, for whatever is left.
    std::vector<std::int64_t> sizes;

    bool operator==(const ReshapeStep&) const = default;
};

/// Axis `i` of the result is axis `order[i]` of the tensor.
struct PermuteStep {
    std::vector<std::size_t> order;

    bool operator==(const PermuteStep&) const = default;
};

/// Swaps two axes, whatever the rank.
struct TransposeStep {
    std::int64_t first = -2;
    std::int64_t second = -1;

    bool operator==(const TransposeStep&) const = default;
};

/// Cuts each block of an axis into `ways` parts, and deals them out in turn: `a a b b` becomes `a b a b`.
struct InterleaveStep {
    std::int64_t axis = 0;
    std::int64_t block = 0;
    std::int64_t ways = 2;
    bool isUndone = false;

    bool operator==(const InterleaveStep&) const = default;
};

struct ReverseStep {
    std::int64_t axis = 0;

    bool operator==(const ReverseStep&) const = default;
};

/// This and `OffsetStep` are the only steps that change values. They come out as F64.
struct ScaleStep {
    double factor = 1;

    bool operator==(const ScaleStep&) const = default;
};

struct OffsetStep {
    double amount = 0;

    bool operator==(const OffsetStep&) const = default;
};

/// Whether a rule may hold this factor, and so its inverse too.
bool isUsableScale(double factor);

using LayoutStep = std::variant<SliceStep, ReshapeStep, PermuteStep, TransposeStep, InterleaveStep, ReverseStep,
                                ScaleStep, OffsetStep>;
using Steps = std::vector<LayoutStep>;

template <class Step>
bool hasStep(const Steps& steps)
{
    for (const LayoutStep& step : steps) {
        if (std::holds_alternative<Step>(step))
            return true;
    }
    return false;
}

inline bool changesValues(const Steps& steps)
{
    return hasStep<ScaleStep>(steps) || hasStep<OffsetStep>(steps);
}

Steps followedBy(Steps steps, const Steps& later);

/// What a slice takes of a given shape.
struct AxisPart {
    std::size_t axis = 0;
    std::uint64_t start = 0;
    std::uint64_t count = 0;
    /// The length of the axis, unless the slice has blocks.
    std::uint64_t block = 0;

    auto operator<=>(const AxisPart&) const = default;
    std::uint64_t stop() const { return start + count; }
};

/// Nothing if the slice does not lie within the shape. Unlike in Python, it is never cut short to fit.
std::optional<AxisPart> partOf(const Shape& shape, const SliceStep& slice);

/// Nothing if a step does not fit.
std::optional<Shape> shapeAfter(Shape shape, const Steps& steps);

/// The smallest shape that the steps turn into this one. Nothing if they hide it, as a reshape does.
std::optional<Shape> shapeBefore(Shape shape, const Steps& steps);

/// A view that reads nothing until it is read itself. The steps must fit.
Tensor laidOut(Tensor tensor, const Steps& steps);

/// The step that undoes one which was applied to a tensor of this shape. It must not be a slice.
LayoutStep inverseOf(const LayoutStep& step, const Shape& before);

} // namespace tl
