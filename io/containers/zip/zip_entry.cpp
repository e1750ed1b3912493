#include "io/containers/zip/zip_entry.h"

#include "io/containers/compression/inflated_source.h"
#include "model/core/display.h"
#include "model/core/limits.h"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>

namespace tl::io {
namespace {

Codec codecOfMethod(unsigned method)
{
    constexpr unsigned zstdMethod = 93; // Older releases of libzip have no name for it.
    switch (method) {
    case ZIP_CM_DEFLATE:
        return Codec::Deflate;
    case ZIP_CM_BZIP2:
        return Codec::Bzip2;
    case ZIP_CM_XZ:
        return Codec::Xz;
    case zstdMethod:
        return Codec::Zstd;
    default:
        throw Error(fmt::format("it uses zip compression method {}, which does not open; unzip it first", method));
    }
}

SourcePtr contentOf(const ZipPlacement& placement, const SourcePtr& file)
{
    if (placement.encrypted)
        throw Error("it is encrypted");
    if (placement.size == 0)
        return sliceOf(file, 0, 0);
    SourcePtr stored = sliceOf(file, placement.offset, placement.storedSize);
    if (placement.method == ZipPlacement::stored) {
        if (placement.size != placement.storedSize)
            throw Error::mismatch("its size", counted(placement.storedSize, "byte"), groupDigits(placement.size));
        return stored;
    }
    const Codec codec = codecOfMethod(placement.method);
    // Only Deflate cannot shrink an entry by more than this ratio.
    const std::uint64_t packedBytes = codec == Codec::Deflate ? placement.storedSize : file->size();
    if (placement.size / limits::inflationRatio > packedBytes)
        limits::refuse("inflated bytes per stored byte", limits::inflationRatio);
    return inflatedSource(codec, std::move(stored), placement.size);
}

} // namespace

ArchiveEntry makeZipEntry(std::string name, const ZipPlacement& placement, const SourcePtr& file)
{
    ArchiveEntry entry{.name = std::move(name), .crc = placement.crc};
    std::ranges::replace(entry.name, '\\', '/'); // Some Windows archivers write these.
    try {
        entry.bytes = contentOf(placement, file);
        entry.storedAt = placement.method == ZipPlacement::stored ? placement.offset : 0;
    } catch (const Error& error) {
        entry.fault = error.cause();
    }
    return entry;
}

} // namespace tl::io
