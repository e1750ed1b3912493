#include "io/containers/zip/zip_writer.h"

#include "model/tensor/tensor_reader.h"
#include <cstring>
#include <deque>
#include <zip.h>

namespace tl::io {
namespace {

constexpr std::uint64_t entryAlignment = 64;

/// What the callbacks share. No exception may pass through libzip, so the first one waits here.
struct ZipJob {
    const AtomicFile& file;
    Progress& progress;
    const std::stop_token& stop;
    std::exception_ptr failure;
    zip_error_t error{.zip_err = ZIP_ER_WRITE};

    template <class Source>
    static zip_int64_t callback(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command)
    {
        Source& source = *static_cast<Source*>(state);
        try {
            return command == ZIP_SOURCE_ERROR ? zip_error_to_data(&source.job.error, data, length)
                                               : source.handle(static_cast<std::byte*>(data), length, command);
        } catch (...) {
            source.job.failure = source.job.failure ? source.job.failure : std::current_exception();
            return -1;
        }
    }
};

/// An empty archive to libzip, whose new content goes to the file. libzip writes a few kilobytes at a time.
struct ArchiveSink {
    ZipJob& job;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::vector<std::byte> pending;

    void flush()
    {
        job.file.write(start, pending);
        job.file.startFlushing(start, pending.size());
        start += pending.size();
        end = std::max(end, start);
        pending.clear();
    }

    zip_int64_t handle(std::byte* data, zip_uint64_t length, zip_source_cmd_t command)
    {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_WRITABLE;
        case ZIP_SOURCE_STAT:
            reinterpret_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
            reinterpret_cast<zip_stat_t*>(data)->size = 0;
            return sizeof(zip_stat_t);
        case ZIP_SOURCE_WRITE:
            pending.insert(pending.end(), data, data + length);
            if (pending.size() >= 1 << 20)
                flush();
            return static_cast<zip_int64_t>(length);
        case ZIP_SOURCE_TELL_WRITE:
            return static_cast<zip_int64_t>(start + pending.size());
        case ZIP_SOURCE_SEEK_WRITE:
            flush();
            start = zip_source_seek_compute_offset(start, end, data, length, &job.error);
            return 0;
        case ZIP_SOURCE_COMMIT_WRITE:
            flush();
            return 0;
        default:
            return 0;
        }
    }
};

struct EntryFeed {
    ZipJob& job;
    const ZipInput& input;
    std::optional<TensorReader> reader;
    std::vector<std::byte> piece;
    std::size_t served = 0;
    std::uint64_t tensorOffset = 0;

    std::uint64_t tensorBytes() const { return input.tensor != nullptr ? input.tensor->byteCount() : 0; }

    void readPiece()
    try {
        throwIfStopped(job.stop);
        if (!reader)
            reader.emplace(*input.tensor);
        piece.resize(
            std::min<std::uint64_t>(input.tensor->isContiguous() ? 1 << 20 : 8 << 20, tensorBytes() - tensorOffset));
        reader->readDense(tensorOffset, piece);
        job.progress.advance(piece.size());
        tensorOffset += piece.size();
        served = 0;
    } catch (const Error& error) {
        throw input.tensor->blame(error);
    }

    zip_int64_t handle(std::byte* data, zip_uint64_t length, zip_source_cmd_t command)
    {
        if (command == ZIP_SOURCE_SUPPORTS)
            return ZIP_SOURCE_SUPPORTS_READABLE;
        if (command == ZIP_SOURCE_STAT) {
            auto& status = *reinterpret_cast<zip_stat_t*>(data);
            status.valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME;
            status.size = input.prefix.size() + tensorBytes();
            status.mtime = 315'705'600; // Fixed, early in 1980, so that an export can be repeated to the byte.
            return sizeof status;
        }
        if (command == ZIP_SOURCE_OPEN)
            piece.assign(std::as_bytes(std::span(input.prefix)).begin(), std::as_bytes(std::span(input.prefix)).end());
        if (command == ZIP_SOURCE_CLOSE) {
            piece = std::vector<std::byte>();
            reader.reset();
        }
        if (command != ZIP_SOURCE_READ)
            return 0;
        if (served == piece.size() && tensorOffset < tensorBytes())
            readPiece();
        const std::size_t count = std::min<std::uint64_t>(length, piece.size() - served);
        std::copy_n(piece.data() + std::exchange(served, served + count), count, data);
        return static_cast<zip_int64_t>(count);
    }
};

/// Pads the local header, which starts at `offset`, and returns where the next one will.
std::uint64_t addEntry(zip_t* archive, EntryFeed& feed, std::uint64_t offset)
{
    constexpr std::uint64_t headerBytes = 30;
    constexpr std::uint64_t fieldHeaderBytes = 4;
    constexpr std::uint64_t zip64FieldBytes = 20;
    constexpr zip_uint16_t paddingField = 0x4246;
    const std::uint64_t size = feed.input.prefix.size() + feed.tensorBytes();
    offset += headerBytes + feed.input.name.size() + fieldHeaderBytes + (size > ZIP_UINT32_MAX ? zip64FieldBytes : 0);
    const std::vector<zip_uint8_t> padding((entryAlignment - offset % entryAlignment) % entryAlignment, 'Z');

    zip_source_t* source = zip_source_function(archive, ZipJob::callback<EntryFeed>, &feed);
    const zip_int64_t index =
        source != nullptr ? zip_file_add(archive, feed.input.name.c_str(), source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0)
        zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0 ||
        zip_file_extra_field_set(archive, index, paddingField, ZIP_EXTRA_FIELD_NEW, padding.data(), padding.size(),
                                 ZIP_FL_LOCAL) != 0)
        throw Error("cannot add '" + feed.input.name + "' to the archive: " + zip_strerror(archive));
    return offset + padding.size() + size;
}

} // namespace

void writeZip(const std::vector<ZipInput>& entries, const std::string& path, Overwrite overwrite, Progress& progress,
              const std::stop_token& stop)
{
    std::uint64_t leastSize = 0;
    for (const ZipInput& entry : entries)
        leastSize += entry.tensor != nullptr ? entry.tensor->byteCount() : 0;
    AtomicFile file(path, leastSize, overwrite);
    ZipJob job{file, progress, stop};
    ArchiveSink sink{job};
    std::deque<EntryFeed> feeds;

    zip_source_t* output = zip_source_function_create(ZipJob::callback<ArchiveSink>, &sink, nullptr);
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open_from_source(output, ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive) {
        zip_source_free(output);
        throw Error("cannot start the archive");
    }
    std::uint64_t offset = 0;
    for (const ZipInput& entry : entries)
        offset = addEntry(archive.get(), feeds.emplace_back(EntryFeed{job, entry}), offset);
    if (zip_close(archive.get()) != 0)
        job.failure ? std::rethrow_exception(job.failure)
                    : throw Error(std::string("cannot write the archive: ") + zip_strerror(archive.get()));
    std::ignore = archive.release(); // Closing has freed it.
    throwIfStopped(stop);
    file.commit();
}

} // namespace tl::io
