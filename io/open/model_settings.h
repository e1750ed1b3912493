#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// Fills in `modelSettings` and `ropeType` from the `config.json` of a transformers model. `config` may be null.
void findModelSettings(Checkpoint& checkpoint, const SourcePtr& config);

} // namespace tl::io
