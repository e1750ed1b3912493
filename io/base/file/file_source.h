#pragma once

#include "model/tensor/byte_source.h"

namespace tl::io {

/// A regular file as it is now. Reads fail once it has been rewritten, so old headers never describe new data.
/// It is read, not mapped, because a mapped file that shrinks kills the process. Its descriptor lives in the
/// cache, so any number of files can be open.
SourcePtr fileSource(const std::string& path);

} // namespace tl::io
