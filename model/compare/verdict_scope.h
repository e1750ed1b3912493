#pragma once

#include "model/compare/comparison.h"

/// The clauses of a verdict that say what it covers and what it leaves out.
namespace tl {

/// What stands against the comparison apart from the values of its pairs. Empty if nothing does.
std::string describeGaps(const Comparison& comparison);

/// What the verdict says nothing about. Empty if it covers all of both sides.
std::string describeOmissions(const Comparison& comparison);

/// What it took to set the sides against each other. Empty if they were compared as they are.
std::string describeLayouts(const Comparison& comparison);

} // namespace tl
