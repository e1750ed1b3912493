#include "io/open/folder.h"

#include "io/base/file/file_identity.h"
#include "io/base/file/file_source.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

bool liesWithin(const fs::path& path, const fs::path& folder)
{
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

class FolderWalk {
public:
    FolderWalk(const std::string& folder, std::stop_token stop) : m_folder(folder), m_stop(std::move(stop))
    {
        std::error_code ignored;
        m_walkedTrees.push_back(fs::canonical(m_folder, ignored));
    }

    void list(const std::string& relative)
    {
        std::error_code failure;
        std::vector<fs::directory_entry> entries;
        for (fs::directory_iterator entry(m_folder / relative, failure); !failure && entry != fs::end(entry);
             entry.increment(failure))
            entries.push_back(*entry);
        if (failure && relative.empty())
            throw Error("cannot list the folder: " + failure.message(), m_folder.string());
        if (failure)
            unlisted.push_back({Unread::Kind::Part, relative, "cannot list the folder: " + failure.message()});
        std::ranges::sort(entries); // Of two links to one folder, the same one is followed each time.
        for (const fs::directory_entry& entry : entries)
            visit(entry, relative + entry.path().filename().string());
    }

    std::vector<std::string> files;
    std::vector<Unread> unlisted;
    PathStamps stamps;

private:
    void visit(const fs::directory_entry& entry, const std::string& name)
    {
        throwIfStopped(m_stop);
        std::error_code ignored;
        if (entry.is_regular_file(ignored) || !entry.exists(ignored)) {
            stamps[entry.path()] = stampOfPath(entry.path());
            return files.push_back(name);
        }
        const fs::path last = entry.path().filename();
        if (!entry.is_directory(ignored) || last == ".git" || last == ".hg" || last == ".svn" || last == ".dvc")
            return;
        // The notes and leftovers of `hf download --local-dir`.
        if (("/" + name).ends_with("/.cache/huggingface/download"))
            return;
        if (entry.is_symlink(ignored)) {
            const fs::path target = fs::canonical(entry.path(), ignored);
            if (std::ranges::any_of(m_walkedTrees, [&](const fs::path& tree) { return liesWithin(target, tree); }))
                return;
            if (liesWithin(m_walkedTrees.front(), target))
                return unlisted.push_back({Unread::Kind::Part, name, "it is a link to a folder above this one"});
            m_walkedTrees.push_back(target);
        }
        stamps[entry.path()] = stampOfPath(entry.path());
        list(name + "/");
    }

    fs::path m_folder;
    std::stop_token m_stop;
    /// The folder itself, and then those that links have led to.
    std::vector<fs::path> m_walkedTrees;
};

} // namespace

ArchiveEntry entryOfFile(std::string name, const std::string& path)
{
    ArchiveEntry entry{.name = std::move(name)};
    try {
        entry.bytes = fileSource(path);
    } catch (const Error& error) {
        entry.fault = error.cause();
    }
    return entry;
}

FolderListing listFolder(const std::string& folder, const std::stop_token& stop)
{
    FolderWalk walk(folder, stop);
    walk.list({});
    std::ranges::sort(walk.files, naturalLess);
    FolderListing listing{.unlisted = std::move(walk.unlisted), .stamps = std::move(walk.stamps)};
    listing.archive.entries.resize(walk.files.size());
    parallelFor(walk.files.size(), stop, [&](std::uint64_t i) {
        listing.archive.entries[i] = entryOfFile(walk.files[i], (fs::path(folder) / walk.files[i]).string());
    });
    return listing;
}

} // namespace tl::io
