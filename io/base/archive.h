#pragma once

#include "model/tensor/byte_source.h"

namespace tl::io {

struct ArchiveEntry {
    /// Its path, with slashes.
    std::string name;
    /// The content, decompressed. Null if it cannot be read.
    SourcePtr bytes;
    /// Why it cannot be read.
    std::string fault;
    /// 0 if the writer did not compute one.
    std::uint32_t crc = 0;
    /// The file ends inside this entry, so `bytes` is whatever is left of the file.
    bool cutOff = false;
    /// Where in a zip its content lies, if that is not compressed. Otherwise 0.
    std::uint64_t storedAt = 0;
};

/// The files of a zip, a tar or a folder.
struct Archive {
    std::vector<ArchiveEntry> entries;
    /// The end of the file is missing, and `entries` is what could be found without it.
    bool truncated = false;
    /// The offset just after the archive. Something else may follow it in the file.
    std::uint64_t end = 0;
};

} // namespace tl::io
