#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Attention amplifies rounding, so it gets higher bars. Only its name tells it from the rest.
bool isAttention(const TensorPair& pair);

/// Gives measured pairs their status by the rule for activations, and the comparison its divergences.
void walkActivations(Comparison& comparison);

/// Relative errors.
struct ErrorBars {
    double ordinary = 0;
    double attention = 0;
};

/// The largest errors that would have passed anywhere in a finished walk.
ErrorBars highestBars(const Comparison& comparison);

} // namespace tl
