#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// The outcome of a judged comparison in a sentence or two.
std::string verdictSentence(const Comparison& comparison);

/// What the verdict rests on and leaves out: rule, precision, order, and unpaired tensors.
std::string verdictBasis(const Comparison& comparison);

std::string causeSentence(const Cause& cause);

} // namespace tl
