#pragma once

#include "io/containers/zip/zip_archive.h"

namespace tl::io {

/// Where and how an entry is stored, as its headers claim.
struct ZipPlacement {
    static constexpr unsigned stored = 0;

    std::uint64_t offset = 0;
    std::uint64_t storedSize = 0;
    std::uint64_t size = 0;
    unsigned method = stored;
    bool encrypted = false;
    std::uint32_t crc = 0;
};

/// Checks the claims against the file.
ArchiveEntry makeZipEntry(std::string name, const ZipPlacement& placement, const SourcePtr& file);

} // namespace tl::io
