#pragma once

#include "model/tensor/checkpoint.h"

#include <optional>

namespace tl::io {

/// The `config.json` in the checkpoint's folder or beside its file, under that key; nothing if there is none. One that
/// cannot be read gives a node of kind `Other` that says why.
std::optional<MetadataNode> readConfigTree(const Checkpoint& checkpoint);

} // namespace tl::io
