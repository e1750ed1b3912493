#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Adds pairs of the tensors that have no partner, or of parts of them, by samples of their values. What it finds in
/// one layer and step holds for the others. Each pair's note says what speaks for it.
void pairByValues(Comparison& comparison, const std::stop_token& stop);

} // namespace tl
