#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Gives measured pairs the causes that show beside the pairs just before them, however small their error is: another
/// activation function or norm, an end that was never written, and a near tie. It needs a recorded order.
void addNeighbourCauses(Comparison& comparison, const std::stop_token& stop);

} // namespace tl
