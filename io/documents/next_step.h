#pragma once

#include "model/compare/comparison.h"

namespace tl::io {

/// What would turn an inconclusive verdict into a firm one.
struct NextStep {
    /// A sentence that leads up to the code.
    std::string advice;
    /// One line of Python, a command, or a flag for `diff`. An export may have to come first, on a line of its own.
    std::string code;
};

/// Nothing unless the verdict is `Drift`.
std::optional<NextStep> nextStepAfter(const Comparison& comparison);

} // namespace tl::io
