#pragma once

#include "io/schemes/settings.h"
#include "model/tensor/checkpoint.h"

namespace tl::io {

/// Finds the weights that are stored as several tensors, and names their schemes in the checkpoint. Unless `weights` is
/// `Stored`, each becomes one tensor of real values, or a damaged one that says why it cannot.
void findQuantizedWeights(Checkpoint& checkpoint, QuantizedWeights weights, SiblingFinder findSibling);

} // namespace tl::io
