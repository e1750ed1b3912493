#pragma once

#include "io/base/file/atomic_file.h"
#include "model/runtime/progress.h"
#include "model/tensor/tensor.h"

namespace tl::io {

/// An entry made of some bytes, and then a tensor's.
struct ZipInput {
    std::string name;
    std::string prefix;
    const Tensor* tensor = nullptr;
};

/// Streams a zip archive whose entries are stored, each starting at a multiple of 64 bytes, to `path`.
void writeZip(const std::vector<ZipInput>& entries, const std::string& path, Overwrite overwrite, Progress& progress,
              const std::stop_token& stop);

} // namespace tl::io
