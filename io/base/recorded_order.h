#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// Puts the tensors in the order that the metadata gives, if it gives one.
void applyRecordedOrder(Checkpoint& checkpoint);

/// Marks the tensors that a hook dump notes as having followed a reference.
void markFollowedTensors(Checkpoint& checkpoint);

/// Passes on what the recorder of a hook dump says that it could not see, or has lost.
void accountForUnrecorded(Checkpoint& checkpoint);

} // namespace tl::io
