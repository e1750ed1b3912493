#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// The file that has an adapter's tensors, given that file, its folder or its configuration.
std::string adapterWeightsAt(const std::string& path);

/// Merges an adapter that has been read from disk, and makes its files and checksums the base's too. Throws if any of
/// it could not be read, or has no place in the base.
void mergeAdapterFile(Checkpoint& adapter, Checkpoint& base);

} // namespace tl::io
