#pragma once

#include "io/open/member_files.h"

namespace tl::io {

/// Adds to a checkpoint what the files beside it say: the later parts of a GGUF, how its weights are quantized, the
/// ties and settings of its model, the parameters of an optimizer, and the scales of an adapter. `name` is that of its
/// own file, and `stem` is that without its extension.
void completeFromSiblings(const Input& set, const std::string& name, const std::string& stem, const ShardFinder& find,
                          Checkpoint& member);

} // namespace tl::io
