#pragma once

#include "model/tensor/selection.h"

namespace tl {

/// Whether it is part of a model, and not the state of an optimizer, a scheduler or the like.
bool isModelWeight(const Tensor& tensor);

/// The name of each tensor without the wrappers that a resumed run may gain or lose, such as `module.`. If two would
/// then be alike, all keep their own.
std::vector<std::string> lastingNamesOf(const TensorList& tensors);

/// What a series follows of one checkpoint: the model's weights, or with `include` any floats that match.
TensorList followedTensors(const Checkpoint& checkpoint, const Selection& selection);

} // namespace tl
