#include "io/containers/tar/tar_archive.h"

#include "model/core/error.h"
#include "model/core/limits.h"

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>
#include <unordered_map>

namespace tl::io {
namespace {

/// Feeds a `ByteSource` to libarchive. No exception may pass through C, so a failure waits here.
struct TarFeed {
    const ByteSource& file;
    std::uint64_t position = 0;
    std::string buffer;
    std::exception_ptr failure;

    static la_ssize_t read(::archive* /*reader*/, void* self, const void** data)
    {
        constexpr std::uint64_t step = 4096;
        auto& feed = *static_cast<TarFeed*>(self);
        try {
            feed.buffer = feed.file.readText(feed.position, std::min(step, feed.file.size() - feed.position));
        } catch (...) {
            feed.failure = std::current_exception();
            return ARCHIVE_FATAL;
        }
        feed.position += feed.buffer.size();
        *data = feed.buffer.data();
        return std::ssize(feed.buffer);
    }

    static la_int64_t skip(::archive* /*reader*/, void* self, la_int64_t wanted)
    {
        auto& feed = *static_cast<TarFeed*>(self);
        const std::uint64_t skipped = std::min(static_cast<std::uint64_t>(wanted), feed.file.size() - feed.position);
        feed.position += skipped;
        return static_cast<la_int64_t>(skipped);
    }
};

std::string normalTarPath(const std::filesystem::path& path)
{
    return path.lexically_normal().relative_path().string();
}

/// The entry that a hard or symbolic link stands for; empty if it is no link.
std::string linkTargetOf(archive_entry* header, const std::string& name)
{
    if (const char* target = archive_entry_hardlink(header))
        return normalTarPath(target);
    if (const char* target = archive_entry_symlink(header))
        return normalTarPath(std::filesystem::path(name).parent_path() / target);
    return {};
}

void locateTarContent(ArchiveEntry& entry, archive_entry* header, const SourcePtr& file, std::uint64_t offset)
{
    if (archive_entry_sparse_count(header) > 0) {
        entry.fault = "it is stored as a sparse file; unpack the archive";
        entry.cutOff = true;
        return;
    }
    const auto size = static_cast<std::uint64_t>(archive_entry_size(header));
    const std::uint64_t start = std::min(offset, file->size());
    entry.cutOff = size > file->size() - start;
    entry.bytes = sliceOf(file, start, std::min(size, file->size() - start));
}

void resolveTarLinks(Archive& archive, const std::vector<std::pair<std::size_t, std::string>>& links)
{
    std::unordered_map<std::string_view, SourcePtr> contents;
    for (const ArchiveEntry& entry : archive.entries)
        contents[entry.name] = entry.bytes;
    for (const auto& [position, target] : links) {
        ArchiveEntry& link = archive.entries[position];
        link.bytes = contents[target];
        link.fault = link.bytes ? "" : "it is a link to a file that the archive does not hold";
    }
}

} // namespace

bool looksLikeTar(std::string_view head)
{
    constexpr std::size_t magicOffset = 257;
    return head.substr(std::min(head.size(), magicOffset)).starts_with("ustar") &&
           head.substr(0, magicOffset).find('\0') != std::string_view::npos;
}

Archive readTarArchive(const SourcePtr& file, const std::stop_token& stop)
{
    TarFeed feed{*file};
    const std::unique_ptr<::archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
    if (!reader)
        throw std::bad_alloc();
    archive_read_support_format_tar(reader.get());
    int status = archive_read_open2(reader.get(), &feed, nullptr, TarFeed::read, TarFeed::skip, nullptr);
    const auto consumed = [&] { return static_cast<std::uint64_t>(archive_filter_bytes(reader.get(), 0)); };

    Archive listed;
    std::vector<std::pair<std::size_t, std::string>> links;
    archive_entry* header = nullptr;
    // A name that the locale cannot spell gives a warning, and comes back as it is stored.
    const auto isGood = [&] { return status == ARCHIVE_OK || status == ARCHIVE_WARN; };
    while (isGood()) {
        throwIfStopped(stop);
        status = archive_read_next_header(reader.get(), &header);
        if (!isGood() || archive_entry_filetype(header) == AE_IFDIR)
            continue;
        if (listed.entries.size() == limits::tensors)
            limits::refuse("entries in an archive", limits::tensors);
        const char* path = archive_entry_pathname(header);
        ArchiveEntry entry{.name = normalTarPath(path != nullptr ? path : "")};
        if (std::string target = linkTargetOf(header, entry.name); !target.empty())
            links.emplace_back(listed.entries.size(), std::move(target));
        else
            locateTarContent(entry, header, file, consumed());
        listed.entries.push_back(std::move(entry));
    }
    if (feed.failure)
        std::rethrow_exception(feed.failure);
    resolveTarLinks(listed, links);
    // libarchive also ends without complaint where a file stops between two entries, with no block of zeros.
    const bool hasEndMark =
        status == ARCHIVE_EOF && consumed() > static_cast<std::uint64_t>(archive_read_header_position(reader.get()));
    listed.truncated = !hasEndMark;
    listed.end = hasEndMark ? consumed() : file->size();
    return listed;
}

} // namespace tl::io
