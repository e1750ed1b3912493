#pragma once

#include "io/base/archive.h"
#include "model/tensor/checkpoint.h"

namespace tl::io {

bool looksLikeZip(std::string_view head);

/// Lists the archive that a file starts with, without reading its content.
Archive readZipArchive(const SourcePtr& file, const std::stop_token& stop);

/// Lets `check` verify each entry that has a checksum.
void addChecksums(const Archive& archive, Checkpoint& checkpoint);

} // namespace tl::io
