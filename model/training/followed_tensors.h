#pragma once

#include "model/tensor/selection.h"

namespace tl {

/// Whether it is part of a model, and not the state of an optimizer, a scheduler or the like.
bool isModelWeight(const Tensor& tensor);

/// What a series follows of one checkpoint: the model's weights, or with `include` any floats that match.
TensorList followedTensors(const Checkpoint& checkpoint, const Selection& selection);

} // namespace tl
