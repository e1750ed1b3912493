#pragma once

#include "model/compare/comparison.h"

namespace tl {

struct NoiseLevel {
    /// Relative error that rounding explains in one step.
    double tolerance;
    /// Relative error that rounding explains after any number of steps.
    double ceiling;
};

NoiseLevel noiseOf(Precision precision);

/// The coarser of the precisions that the two sides were computed in. That goes by their metadata, else by their
/// values, since ports often compute in 16 bits and save as F32. The pairs must have been measured.
Precision inferPrecision(const Comparison& comparison);

/// Warns of a side whose metadata notes a precision that is none of those known.
void warnOfUnknownPrecisions(Comparison& comparison);

} // namespace tl
