#pragma once

#include "model/layout/steps.h"

namespace tl {

// Layouts run backwards: from the parts that steps take of a tensor to the tensor itself.

/// The values that some steps take of the tensor to be made.
struct LaidOutPart {
    Steps steps;
    Tensor values;
};

/// How many of a tensor's values the steps take, all together. Where they overlap or cut it in different ways, the
/// count may be too low, but it is never too high. All steps must fit.
std::uint64_t coveredElements(const Shape& shape, const std::vector<Steps>& parts);

/// The tensor of which these are parts, with zeros wherever `coveredElements` does not count. Of parts that overlap,
/// the first is taken. The parts have one dtype, which is F64 if a step scales.
Tensor assembled(const Shape& shape, const std::vector<LaidOutPart>& given);

/// Whether both start by slicing the same axis, and take different places of it.
bool takeDifferentParts(const Shape& shape, const Steps& one, const Steps& other);

/// What the first step takes, if it is a slice.
std::optional<AxisPart> firstPartOf(const Shape& shape, const Steps& steps);

} // namespace tl
