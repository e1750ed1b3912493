#pragma once

#include "model/tensor/checkpoint.h"

namespace tl {

// Guesses at what a file or a tensor is for. They choose orders and colours, and never what is looked at.

/// Whether the tensors are what a model computed, in the order in which it did: a hook dump, or any file that keeps an
/// order and holds no weights.
bool isOrderedDump(const Checkpoint& checkpoint);

/// A counter, a mask, a list of indices or the state of a random-number generator.
bool isBookkeeping(const Tensor& tensor);

} // namespace tl
