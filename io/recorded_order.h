#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// Puts the tensors in the order that the metadata of a hook dump gives, if it gives one.
void applyRecordedOrder(Checkpoint& checkpoint);

} // namespace tl::io
