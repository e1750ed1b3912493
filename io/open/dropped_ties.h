#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// Fills in `droppedTies`, from what `safetensors.torch.save_model` notes in the metadata, and from the `config.json`
/// of a transformers model. `config` may be null.
void findDroppedTies(Checkpoint& checkpoint, const SourcePtr& config);

} // namespace tl::io
