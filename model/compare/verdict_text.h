#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// The outcome of a comparison, in the three parts that the window, the terminal and the report all show.
struct VerdictText {
    /// A few words without a full stop.
    std::string headline;
    /// One sentence on why, or on what was found. It names whatever an "Identical" or a "Close" leaves out.
    std::string cause;
    /// The numbers, and what the verdict rests on: rule, precision and order.
    std::string figures;
};

/// The comparison must have been judged.
VerdictText verdictText(const Comparison& comparison);

/// A clause on why a pair diverges: its cause, or else the kind of difference.
std::string describeDivergence(const Comparison& comparison, const TensorPair& pair);

/// "Likely cause: B is A times 2."
std::string causeSentence(const Cause& cause);

/// "error once undone: 4.5e-7"
std::string describeErrorLeft(const Cause& cause);

} // namespace tl
