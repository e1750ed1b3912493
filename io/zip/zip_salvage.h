#pragma once

#include "io/zip/zip_archive.h"

namespace tl::io {

/// Walks a zip that has lost its directory from the front. PyTorch writes each entry's size after its data, so
/// this has to read the whole file.
ZipArchive salvageZip(const SourcePtr& file, const std::stop_token& stop);

} // namespace tl::io
