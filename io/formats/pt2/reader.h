#pragma once

#include "io/base/archive.h"
#include "io/base/input.h"

#include <optional>

/// What `torch.export.save` writes.
namespace tl::io {

/// The folder, with its final slash, in which a zip holds such an archive. Nothing if it holds none.
std::optional<std::string> exportRootOf(const Archive& archive);

/// Reads the weights and constants. Returns the entries that hold something else, by their paths within the root.
Archive readExportArchive(const Input& input, const Archive& archive, const std::string& root, Checkpoint& checkpoint);

} // namespace tl::io
