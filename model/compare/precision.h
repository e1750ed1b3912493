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

/// The relative error that rounding explains in a pair that inherits none: one step's, or two if a side was rounded
/// anew from the reference.
double noiseOfAPair(const Comparison& comparison);

/// The coarser of the precisions that the two sides were computed in. That goes by their metadata, else by their
/// values, since ports often compute in 16 bits and save as F32. The pairs must have been measured.
Precision inferPrecision(const Comparison& comparison);

/// Warns of a side whose metadata notes a precision that is none of those known.
void warnOfUnknownPrecisions(Comparison& comparison);

} // namespace tl
