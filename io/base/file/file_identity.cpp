#include "io/base/file/file_identity.h"

#include <fmt/core.h>

#include <filesystem>

namespace tl::io {
namespace {

/// A sum, so that the order of the listing does not matter. 0 for anything but a folder that can be listed.
std::size_t hashOfEntryNames(const std::string& path)
{
    std::size_t sum = 0;
    std::error_code failure;
    if (!std::filesystem::is_directory(path, failure))
        return sum;
    for (std::filesystem::directory_iterator entry(path, failure), end; !failure && entry != end;
         entry.increment(failure))
        sum += std::hash<std::string>()(entry->path().filename().string());
    return sum;
}

} // namespace

FileIdentity FileIdentity::of(const struct stat& status)
{
    return {{status.st_dev, status.st_ino},
            static_cast<std::uint64_t>(status.st_size),
            status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec};
}

std::optional<FileIdentity> FileIdentity::at(const std::string& path)
{
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0)
        return std::nullopt;
    return of(status);
}

std::string FileIdentity::text() const
{
    return fmt::format("{:x}.{:x}.{:x}.{:x}.{:x}", place.first, place.second, size, modifiedSeconds,
                       modifiedNanoseconds);
}

std::string stampOfPath(const std::string& path)
{
    const std::optional<FileIdentity> identity = FileIdentity::at(path);
    // A folder's time alone would miss an entry that comes within the same tick of the clock.
    return identity ? fmt::format("{}.{:x}", identity->text(), hashOfEntryNames(path)) : "";
}

} // namespace tl::io
