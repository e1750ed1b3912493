#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

struct ZipEntry {
    std::string name;
    /// The content, decompressed. Null if it cannot be read.
    SourcePtr bytes;
    /// Why it cannot be read.
    std::string fault;
    /// 0 if the writer did not compute one.
    std::uint32_t crc = 0;
    /// The file ends inside this entry, so `bytes` is whatever is left of the file.
    bool cutOff = false;
};

struct ZipArchive {
    std::vector<ZipEntry> entries;
    /// The directory at the end of the file is missing, and `entries` is what could be found without it.
    bool truncated = false;
};

/// Lists an archive without reading its content.
ZipArchive readZipArchive(const SourcePtr& file, const std::stop_token& stop);

/// Lets `check` verify each entry that has a checksum.
void addChecksums(const ZipArchive& archive, Checkpoint& checkpoint);

} // namespace tl::io
