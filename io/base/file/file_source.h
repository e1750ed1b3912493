#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// A regular file as it is now. Reads fail once it has been rewritten, so old headers never describe new data.
/// It is read, not mapped, because a mapped file that shrinks kills the process. Its descriptor lives in the
/// cache, so any number of files can be open.
SourcePtr fileSource(const std::string& path);

/// The whole files that the values of these tensors come from, each once.
std::vector<SourcePtr> filesUnder(const TensorList& tensors);

} // namespace tl::io
