#pragma once

#include "io/base/archive.h"
#include "model/tensor/checkpoint.h"

namespace tl::io {

/// One file on disk, with the fault if it does not open.
ArchiveEntry entryOfFile(std::string name, const std::string& path);

struct FolderListing {
    /// In natural order.
    Archive archive;
    /// The subfolders that could not be listed.
    std::vector<Unread> unlisted;
    /// What `stampOfPath` would have given for the folder.
    std::string stamp;
    /// Those of the files whose content `stamp` leaves out.
    PathStamps byProductStamps;
};

/// The files in and below a folder, by their relative paths. A link to a folder is followed, unless what it leads to is
/// listed anyway. The folders in which version control and downloads keep their own records are left out.
FolderListing listFolder(const std::string& folder, const std::stop_token& stop);

/// Text that changes when the file at the path is rewritten or replaced. For a folder, it changes when that happens to
/// a file that `listFolder` gives, or one comes or goes. What is written to a log or the like counts only once the file
/// stops being one. Follows links, never waits for a pipe, and is empty if nothing is there.
std::string stampOfPath(const std::string& path, const std::stop_token& stop = {});

} // namespace tl::io
