#include "io/base/file/file_identity.h"

#include "io/system/system.h"

#include <fmt/core.h>

namespace tl::io {

FileIdentity FileIdentity::of(const struct stat& status)
{
    const timespec modified = os::modificationTime(status);
    return {
        {status.st_dev, status.st_ino}, static_cast<std::uint64_t>(status.st_size), modified.tv_sec, modified.tv_nsec};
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

} // namespace tl::io
