#include "io/containers/zip/zip_salvage.h"

#include "io/base/input.h"
#include "io/containers/zip/zip_entry.h"
#include "model/core/limits.h"

#include <cstring>
#include <optional>

namespace tl::io {
namespace {

constexpr std::string_view localSignature = "PK\3\4";
constexpr std::string_view descriptorSignature = "PK\7\x08";
constexpr std::string_view endSignature = "PK\5\6";
constexpr std::uint64_t localHeaderBytes = 30;
constexpr std::uint64_t endRecordBytes = 22;
constexpr std::uint64_t sizeIsInExtraField = 0xFFFFFFFF;

std::uint64_t field(std::string_view record, std::size_t offset, std::size_t bytes)
{
    return littleEndian(record.substr(std::min(offset, record.size()), bytes));
}

void applyZip64Sizes(std::string_view extra, ZipPlacement& placement)
{
    for (std::size_t at = 0; at + 4 <= extra.size(); at += 4 + field(extra, at + 2, 2)) {
        if (field(extra, at, 2) == 1) {
            placement.size = field(extra, at + 4, 8);
            placement.storedSize = field(extra, at + 12, 8);
        }
    }
}

/// Looks for the record after an entry's data, which is known by stating the right size. Fills in the sizes and
/// returns where the record ends.
std::optional<std::uint64_t> findDescriptor(const ByteSource& file, ZipPlacement& placement,
                                            const std::stop_token& stop)
{
    constexpr std::uint64_t shortRecord = 16;
    constexpr std::uint64_t longRecord = 24;
    constexpr std::uint64_t largestWindow = 1 << 20;
    for (std::uint64_t start = placement.offset, step = 1024; start < file.size();
         start += step, step = std::min(2 * step, largestWindow)) {
        throwIfStopped(stop);
        const std::string window = file.readText(start, std::min(step + longRecord, file.size() - start));
        for (auto at = window.find(descriptorSignature); at < step && at + shortRecord <= window.size();
             at = window.find(descriptorSignature, at + 1)) {
            const std::string_view record = std::string_view(window).substr(at, longRecord);
            const std::uint64_t length = start + at - placement.offset;
            const bool isLong =
                record.size() == longRecord && field(record, 8, 8) == length && record.substr(16, 4) != localSignature;
            const bool isShort = field(record, 8, 4) == length;
            if (!isLong && !isShort)
                continue;
            placement.crc = static_cast<std::uint32_t>(field(record, 4, 4));
            placement.storedSize = length;
            if (isLong)
                placement.size = field(record, 16, 8);
            else if (placement.method == ZipPlacement::stored)
                placement.size = length;
            else
                placement.size = field(record, 12, 4);
            return start + at + (isLong ? longRecord : shortRecord);
        }
    }
    return std::nullopt;
}

/// A signature may occur by chance. A real end record lies where it says that the directory ends, or follows the
/// pointer to a zip64 record that lies just before it.
bool closesDirectory(const ByteSource& file, std::string_view record, std::uint64_t position)
{
    constexpr std::uint64_t pointerBytes = 20;
    constexpr std::uint64_t zip64RecordBytes = 56;
    if (field(record, 12, 4) + field(record, 16, 4) == position)
        return true;
    if (position < pointerBytes + zip64RecordBytes)
        return false;
    const std::string pointer = file.readText(position - pointerBytes, pointerBytes);
    return pointer.starts_with("PK\6\7") && field(pointer, 8, 8) == position - pointerBytes - zip64RecordBytes;
}

ArchiveEntry cutEntry(std::string name, const ZipPlacement& placement, const SourcePtr& file)
{
    if (placement.method != ZipPlacement::stored || placement.encrypted)
        return {.name = std::move(name), .fault = "the file is truncated inside it", .cutOff = true};
    return {.name = std::move(name),
            .bytes = sliceOf(file, placement.offset, file->size() - placement.offset),
            .cutOff = true};
}

} // namespace

std::optional<ArchiveEntry> openEndedFirstEntry(const SourcePtr& file)
{
    const std::string head = headOf(*file);
    const std::uint64_t offset = localHeaderBytes + field(head, 26, 2) + field(head, 28, 2);
    if (!head.starts_with(localSignature) || field(head, 8, 2) != ZipPlacement::stored || offset > head.size())
        return std::nullopt;
    return ArchiveEntry{.name = head.substr(localHeaderBytes, field(head, 26, 2)),
                        .bytes = sliceOf(file, offset, file->size() - offset),
                        .storedAt = offset};
}

Archive salvageZip(const SourcePtr& file, const std::stop_token& stop)
{
    Archive archive{.truncated = true};
    for (std::uint64_t position = 0;
         file->size() - position >= localHeaderBytes && archive.entries.size() < limits::tensors;) {
        const std::string header = file->readText(position, localHeaderBytes);
        const std::uint64_t nameBytes = field(header, 26, 2);
        const std::uint64_t extraBytes = field(header, 28, 2);
        const std::uint64_t flags = field(header, 6, 2);
        ZipPlacement placement{.offset = position + localHeaderBytes + nameBytes + extraBytes,
                               .storedSize = field(header, 18, 4),
                               .size = field(header, 22, 4),
                               .method = static_cast<unsigned>(field(header, 8, 2)),
                               .encrypted = (flags & 1) != 0,
                               .crc = static_cast<std::uint32_t>(field(header, 14, 4))};
        if (!header.starts_with(localSignature) || placement.offset > file->size())
            break;
        std::string name = file->readText(position + localHeaderBytes, nameBytes);
        if (placement.storedSize == sizeIsInExtraField)
            applyZip64Sizes(file->readText(placement.offset - extraBytes, extraBytes), placement);

        std::optional<std::uint64_t> end;
        if ((flags & 8) != 0)
            end = findDescriptor(*file, placement, stop);
        else if (placement.storedSize <= file->size() - placement.offset)
            end = placement.offset + placement.storedSize;
        archive.entries.push_back(end ? makeZipEntry(std::move(name), placement, file)
                                      : cutEntry(std::move(name), placement, file));
        position = archive.end = end.value_or(file->size());
    }
    return archive;
}

std::optional<std::uint64_t> findEndOfZip(const ByteSource& file, std::uint64_t dataEnd, const std::stop_token& stop)
{
    constexpr std::uint64_t step = 64 << 10;
    for (std::uint64_t start = dataEnd; start < file.size(); start += step) {
        throwIfStopped(stop);
        const std::string window = file.readText(start, std::min(step + endRecordBytes, file.size() - start));
        for (auto at = window.find(endSignature); at < step && at + endRecordBytes <= window.size();
             at = window.find(endSignature, at + 1)) {
            const std::string_view record = std::string_view(window).substr(at, endRecordBytes);
            if (closesDirectory(file, record, start + at))
                return std::min(file.size(), start + at + endRecordBytes + field(record, 20, 2));
        }
    }
    return std::nullopt;
}

} // namespace tl::io
