#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// Opens a file, a shard index or a folder, reading headers only. Throws if there is nothing to show; lesser
/// faults are in the checkpoint's `damage` and in its tensors.
CheckpointPtr openCheckpoint(const std::string& path, const std::stop_token& stop = {});

} // namespace tl::io
