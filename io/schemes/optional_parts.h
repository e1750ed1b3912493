#pragma once

#include "io/schemes/weight_parts.h"

/// A weight of compressed-tensors can be decoded without its zero points or its order of groups, only wrongly. So the
/// configuration decides whether it has them. `groups` are those that fit the weight's shapes and dtype.
namespace tl::io {

/// Whether the weight has a `_zero_point`, or should have one.
bool usesZeroPoints(const WeightParts& parts, const WeightGroups& groups);
/// Whether it has a `_g_idx`, or should have one.
bool usesGroupList(const WeightParts& parts, const WeightGroups& groups);

/// Throws if the configuration calls the weight symmetric and the zero points say otherwise: a loader would drop them.
void checkZeroPoints(const WeightParts& parts, const WeightGroups& groups, const Tensor& zeroPoints);

} // namespace tl::io
