#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Aligns a pair's axes and gives it its metrics and notes, or its error if a side cannot be read.
void measureAndAnnotate(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop);

} // namespace tl
