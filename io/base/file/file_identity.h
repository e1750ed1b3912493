#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <sys/stat.h>
#include <utility>

namespace tl::io {

/// Which file it is, and which version of its content. The time of the last change is left out, since `chmod` and a
/// new hard link move it too.
struct FileIdentity {
    /// Device and inode, which all names of one file share.
    using Place = std::pair<std::uint64_t, std::uint64_t>;

    Place place;
    std::uint64_t size = 0;
    std::int64_t modifiedSeconds = 0;
    std::int64_t modifiedNanoseconds = 0;

    static FileIdentity of(const struct stat& status);
    /// Follows links and opens nothing. Absent if nothing is there.
    static std::optional<FileIdentity> at(const std::string& path);

    std::string text() const;
    bool operator==(const FileIdentity&) const = default;
};

} // namespace tl::io
