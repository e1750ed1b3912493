#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Attention amplifies rounding, so it gets higher bars. Only its name tells it from the rest.
bool isAttention(const TensorPair& pair);

/// Gives measured pairs their status by the rule for activations, and the comparison its divergences.
void walkActivations(Comparison& comparison);

} // namespace tl
