#pragma once

#include "model/layout/steps.h"

namespace tl {

/// How a tensor of B maps onto one of A. After the steps of each side both have as many values, and B takes the shape
/// that A then has. A slice of B splits a fused tensor, and slices of A say that several tensors of B concatenate to
/// it.
struct Layout {
    Steps a;
    Steps b;
    /// The conventions that the user has accepted, which apply to B once it has A's shape.
    Steps accepted;

    bool operator==(const Layout&) const = default;
    bool isEmpty() const { return a.empty() && b.empty() && accepted.empty(); }
    template <class Step>
    bool has() const
    {
        return hasStep<Step>(a) || hasStep<Step>(b) || hasStep<Step>(accepted);
    }
    bool changesValues() const { return has<ScaleStep>() || has<OffsetStep>(); }
    /// Whether it only moves values, and neither drops nor changes any.
    bool keepsValues() const { return !has<SliceStep>() && !changesValues(); }
    Steps& stepsOf(std::size_t side) { return side == 0 ? a : b; }
    const Steps& stepsOf(std::size_t side) const { return side == 0 ? a : b; }

    /// The shape in which two tensors are compared. Nothing if a step does not fit, or the sizes then differ.
    std::optional<Shape> commonShape(const Shape& shapeA, const Shape& shapeB) const;
    /// All that is done to a B of this shape to bring it to the common one.
    Steps allStepsOfB(const Shape& shapeB, const Shape& common) const;
    /// `A: slice(0, 0:8); B: transpose`, without what is accepted.
    std::string text() const;
};

} // namespace tl
