#pragma once

#include "io/base/input.h"

namespace tl::io {

// Each reads the archive that the input starts with, and returns the offset after it.

/// PyTorch's own zip, an .npz, or a zip of checkpoints.
std::uint64_t readZip(const Input& input, Checkpoint& checkpoint);
/// A tar of checkpoints, such as a .nemo file.
std::uint64_t readTar(const Input& input, Checkpoint& checkpoint);

} // namespace tl::io
