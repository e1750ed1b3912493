#pragma once

#include "io/base/archive.h"
#include "io/base/input.h"
#include "io/open/open.h"

namespace tl::io {

/// Reads the files of a folder or an archive into `checkpoint`, whose `path` is set. The tensors of a model keep their
/// names, and so do those of an archive's only checkpoint; all others get their file's path first. Throws if there is
/// nothing to show.
void readFileSet(const Input& set, const Archive& archive, FolderScope scope, Checkpoint& checkpoint);

/// Adds the files that lie in an archive beside the checkpoint that it is.
void addOtherEntries(const Input& set, const Archive& others, Checkpoint& checkpoint);

} // namespace tl::io
