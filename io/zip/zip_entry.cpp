#include "io/zip/zip_entry.h"

#include "io/compression/inflated_source.h"
#include "model/core/display.h"
#include "model/core/limits.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl::io {
namespace {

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
    if (placement.method != ZipPlacement::deflated)
        throw Error(
            fmt::format("it uses zip compression method {}; only stored and deflated entries open", placement.method));
    if (placement.size / limits::inflationRatio > placement.storedSize)
        limits::refuse("inflated bytes per stored byte", limits::inflationRatio);
    return inflatedSource(Codec::Deflate, std::move(stored), placement.size);
}

} // namespace

ArchiveEntry makeZipEntry(std::string name, const ZipPlacement& placement, const SourcePtr& file)
{
    ArchiveEntry entry{.name = std::move(name), .crc = placement.crc};
    std::ranges::replace(entry.name, '\\', '/'); // Some Windows archivers write these.
    try {
        entry.bytes = contentOf(placement, file);
    } catch (const Error& error) {
        entry.fault = error.cause();
    }
    return entry;
}

} // namespace tl::io
