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
    /// Of the files and the subfolders.
    PathStamps stamps;
};

/// The files in and below a folder, by their relative paths. A link to a folder is followed, unless what it leads to is
/// listed anyway. The folders in which version control and downloads keep their own records are left out.
FolderListing listFolder(const std::string& folder, const std::stop_token& stop);

} // namespace tl::io
