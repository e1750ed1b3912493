#pragma once

#include "io/adapters/lora_adapter.h"

namespace tl::io {

/// Replaces each tensor of the base that the adapter changes with one of F32, which is worked out when it is read.
/// Throws, naming the module, if any part of the adapter has no place in the base.
void mergeAdapter(const LoraAdapter& adapter, Checkpoint& base);

} // namespace tl::io
