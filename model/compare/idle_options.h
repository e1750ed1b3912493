#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// For each rename rule, the number of names on both sides that it changes.
std::vector<std::size_t> countRenamed(const Comparison& comparison);

/// Warns of each pattern, rule or option of a paired comparison that has no effect. Such a one is mostly a typing
/// error, and leaves something unchecked that the user takes for checked.
void warnOfIdleOptions(Comparison& comparison);

} // namespace tl
