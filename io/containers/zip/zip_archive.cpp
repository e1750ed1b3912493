#include "io/containers/zip/zip_archive.h"

#include "io/containers/compression/decoder.h"
#include "io/containers/zip/zip_entry.h"
#include "io/containers/zip/zip_salvage.h"

#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <optional>

namespace tl::io {
namespace {

/// Feeds a `ByteSource` to libzip and notes where each read begins. libzip has no call that gives an entry's
/// offset, but the first read of an entry's raw data begins there.
class WatchedSource {
public:
    explicit WatchedSource(const ByteSource& file) : m_size(file.size()), m_reader(file.open())
    {
        zip_error_init(&m_error);
    }
    WatchedSource(const WatchedSource&) = delete;
    WatchedSource& operator=(const WatchedSource&) = delete;
    ~WatchedSource() { zip_error_fini(&m_error); }

    static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command)
    {
        auto& source = *static_cast<WatchedSource*>(self);
        try {
            return source.handle(data, length, command);
        } catch (...) { // Exceptions must not pass through C.
            source.m_failure = std::current_exception();
            zip_error_set(&source.m_error, ZIP_ER_READ, 0);
            return -1;
        }
    }

    std::uint64_t lastReadOffset() const { return m_lastRead; }

    void rethrowFailure() const
    {
        if (m_failure)
            std::rethrow_exception(m_failure);
    }

private:
    zip_int64_t handle(void* data, zip_uint64_t length, zip_source_cmd_t command)
    {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_SEEKABLE;
        case ZIP_SOURCE_READ:
            return read({static_cast<std::byte*>(data), std::min(length, m_size - m_position)});
        case ZIP_SOURCE_SEEK:
            return seek(zip_source_seek_compute_offset(m_position, m_size, data, length, &m_error));
        case ZIP_SOURCE_TELL:
            return static_cast<zip_int64_t>(m_position);
        case ZIP_SOURCE_STAT:
            return describe(*static_cast<zip_stat_t*>(data));
        case ZIP_SOURCE_ERROR:
            return zip_error_to_data(&m_error, data, length);
        default:
            return 0;
        }
    }

    zip_int64_t read(std::span<std::byte> out)
    {
        // libzip reads headers a few bytes at a time.
        constexpr std::uint64_t leastAhead = 4096;
        constexpr std::uint64_t mostAhead = 256 << 10;
        if (m_position < m_windowStart || m_position + out.size() > m_windowStart + m_window.size()) {
            // Small entries lie close together, and so does the directory.
            const bool follows = m_position - m_windowStart < m_window.size() + leastAhead;
            const std::uint64_t readAhead =
                follows ? std::clamp<std::uint64_t>(2 * m_window.size(), leastAhead, mostAhead) : leastAhead;
            m_windowStart = m_position;
            m_window.resize(std::min(std::max<std::uint64_t>(out.size(), readAhead), m_size - m_position));
            m_reader->read(m_position, m_window);
        }
        std::copy_n(m_window.data() + (m_position - m_windowStart), out.size(), out.begin());
        m_lastRead = std::exchange(m_position, m_position + out.size());
        return std::ssize(out);
    }

    zip_int64_t seek(zip_int64_t position)
    {
        if (position < 0)
            return -1;
        m_position = static_cast<std::uint64_t>(position);
        return 0;
    }

    zip_int64_t describe(zip_stat_t& status) const
    {
        zip_stat_init(&status);
        status.size = m_size;
        status.valid |= ZIP_STAT_SIZE;
        return sizeof status;
    }

    std::uint64_t m_size;
    std::shared_ptr<const ByteReader> m_reader;
    std::uint64_t m_position = 0;
    std::uint64_t m_lastRead = 0;
    std::uint64_t m_windowStart = 0;
    std::vector<std::byte> m_window;
    zip_error_t m_error{};
    std::exception_ptr m_failure;
};

using Zip = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Zip openZip(WatchedSource& watched)
{
    zip_source_t* source = zip_source_function_create(&WatchedSource::callback, &watched, nullptr);
    Zip zip(zip_open_from_source(source, ZIP_RDONLY, nullptr), &zip_discard);
    if (!zip)
        zip_source_free(source);
    watched.rethrowFailure();
    return zip;
}

std::optional<std::uint64_t> dataOffset(zip_t* zip, zip_uint64_t index, const WatchedSource& watched)
{
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(zip_fopen_index(zip, index, ZIP_FL_COMPRESSED),
                                                                   &zip_fclose);
    char byte = 0;
    const bool isRead = entry && zip_fread(entry.get(), &byte, 1) == 1;
    watched.rethrowFailure();
    return isRead ? std::optional(watched.lastReadOffset()) : std::nullopt;
}

bool matchesCrc(const ByteSource& bytes, std::uint32_t expected, const std::stop_token& stop)
{
    constexpr std::uint64_t step = 256 << 10;
    std::vector<std::byte> buffer;
    uLong crc = 0;
    try {
        const auto reader = bytes.open();
        for (std::uint64_t offset = 0; offset < bytes.size(); offset += step) {
            throwIfStopped(stop);
            buffer.resize(std::min(step, bytes.size() - offset));
            reader->read(offset, buffer);
            crc = crc32_z(crc, reinterpret_cast<const Bytef*>(buffer.data()), buffer.size());
        }
    } catch (const CorruptData&) {
        return false; // An entry that cannot be inflated is as corrupt as one that inflates wrongly.
    }
    return crc == expected;
}

/// Nothing if libzip finds no directory. The result's `end` is where the data of the entries ends.
std::optional<Archive> listByDirectory(const SourcePtr& file, const std::stop_token& stop)
{
    WatchedSource watched(*file);
    const Zip zip = openZip(watched);
    if (!zip)
        return std::nullopt;

    Archive archive;
    std::uint64_t storedBytes = 0;
    const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(zip.get(), 0));
    archive.entries.reserve(count);
    for (zip_uint64_t index = 0; index < count; ++index) {
        throwIfStopped(stop);
        zip_stat_t status;
        if (zip_stat_index(zip.get(), index, 0, &status) != 0)
            throw Error(std::string("the zip directory is corrupt: ") + zip_strerror(zip.get()));
        const char* rawName = zip_get_name(zip.get(), index, ZIP_FL_ENC_RAW);
        std::string name = rawName != nullptr ? rawName : "";
        const bool encrypted = status.encryption_method != ZIP_EM_NONE;
        const auto offset = status.size == 0 || encrypted ? 0 : dataOffset(zip.get(), index, watched);
        if (!offset) {
            archive.entries.push_back({.name = std::move(name), .fault = "its zip header is corrupt or missing"});
            continue;
        }
        const ZipPlacement placement{*offset, status.comp_size, status.size, status.comp_method, encrypted, status.crc};
        archive.entries.push_back(makeZipEntry(std::move(name), placement, file));
        if (archive.entries.back().bytes && status.size != 0)
            archive.end = std::max(archive.end, *offset + status.comp_size);
        storedBytes += archive.entries.back().bytes && status.size != 0 ? status.comp_size : 0;
        if (storedBytes > file->size())
            throw Error("the zip entries overlap: together they claim more bytes than the file has");
    }
    return archive;
}

} // namespace

bool looksLikeZip(std::string_view head)
{
    return head.starts_with("PK\3\4") || head.starts_with("PK\5\6");
}

Archive readZipArchive(const SourcePtr& file, const std::stop_token& stop)
{
    std::optional<Archive> listed = listByDirectory(file, stop);
    Archive archive = listed ? std::move(*listed) : salvageZip(file, stop);
    const std::uint64_t end = findEndOfZip(*file, archive.end, stop).value_or(file->size());
    // libzip looks for the directory at the end of the file, where that of an appended archive lies.
    if (end < file->size())
        archive = listByDirectory(sliceOf(file, 0, end), stop).value_or(std::move(archive));
    archive.end = end;
    return archive;
}

void addChecksums(const Archive& archive, Checkpoint& checkpoint)
{
    for (const ArchiveEntry& entry : archive.entries) {
        if (entry.bytes && entry.crc != 0) {
            checkpoint.checksums.push_back(
                {entry.name, entry.bytes, [crc = entry.crc](const ByteSource& bytes, const std::stop_token& stop) {
                     return matchesCrc(bytes, crc, stop);
                 }});
        }
    }
}

} // namespace tl::io
