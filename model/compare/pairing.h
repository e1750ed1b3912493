#pragma once

#include "model/compare/comparison.h"

namespace tl {

/// Pairs tensors, puts the pairs in order and settles the rule. It reads data only of the mask, and to match values.
/// Throws if a layout rule does not fit a tensor that it names.
Comparison pairTensors(CheckpointPtr a, CheckpointPtr b, CompareOptions options, const std::stop_token& stop = {});

} // namespace tl
