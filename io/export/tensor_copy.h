#pragma once

#include "io/base/file/atomic_file.h"
#include "model/runtime/progress.h"
#include "model/tensor/tensor.h"

namespace tl::io {

/// Streams a tensor's dense bytes to a place in a file, on all cores. The kernel copies those that need no change.
void copyTensor(const Tensor& tensor, const AtomicFile& file, std::uint64_t offset, Progress& progress,
                const std::stop_token& stop);

} // namespace tl::io
