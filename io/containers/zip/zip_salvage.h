#pragma once

#include "io/containers/zip/zip_archive.h"

#include <optional>

namespace tl::io {

/// Walks a zip that has lost its directory from the front. PyTorch writes each entry's size after its data, so
/// this has to read the whole file. The result's `end` is where the last whole entry ends.
Archive salvageZip(const SourcePtr& file, const std::stop_token& stop);

/// The first entry as its own header gives it, which does not say where it ends: its bytes are the rest of the file.
/// Nothing if it is compressed.
std::optional<ArchiveEntry> openEndedFirstEntry(const SourcePtr& file);

/// The offset after the first record from `dataEnd` on that ends a zip which starts at the file's first byte.
std::optional<std::uint64_t> findEndOfZip(const ByteSource& file, std::uint64_t dataEnd, const std::stop_token& stop);

} // namespace tl::io
