#include "io/open/folder.h"

#include "io/adapters/lora_adapter.h"
#include "io/base/file/file_identity.h"
#include "io/base/file/file_source.h"
#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "io/open/member_files.h"
#include "io/schemes/settings.h"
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

std::string stampOfFile(const std::string& path)
{
    const std::optional<FileIdentity> identity = FileIdentity::at(path);
    return identity ? identity->text() : "";
}

/// A log, a picture or the like, which a run may write to all the time and which has no bearing on the tensors.
bool isByProduct(const std::string& name, const fs::path& path)
{
    const bool describesModel =
        std::ranges::count(settingsFileNames, path.filename()) != 0 || !unshardedPathOf(name).empty() ||
        isOneOf(path.filename().string(), {"latest", "params.json", "trainer_state.json", adapterConfigName});
    return !describesModel && !isNamedLikeTensors(name) && asHarmlessFile(entryOfFile(name, path));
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

    std::string stamp() const
    {
        std::size_t sum = m_sumOfFiles;
        for (const Unread& folder : unlisted)
            sum += std::hash<std::string>()(folder.text());
        return std::to_string(sum);
    }

    std::vector<std::string> files;
    std::vector<Unread> unlisted;
    PathStamps byProductStamps;

private:
    void visit(const fs::directory_entry& entry, const std::string& name)
    {
        throwIfStopped(m_stop);
        std::error_code ignored;
        if (isResultFile(name) && entry.is_regular_file(ignored))
            return;
        if (entry.is_regular_file(ignored) || !entry.exists(ignored))
            return addFile(name, entry.path());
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
        list(name + "/");
    }

    void addFile(const std::string& name, const fs::path& path)
    {
        files.push_back(name);
        std::string fileStamp = stampOfFile(path);
        if (isByProduct(name, path))
            byProductStamps[path] = std::exchange(fileStamp, "by-product");
        m_sumOfFiles += std::hash<std::string>()(name + '\n' + fileStamp);
    }

    fs::path m_folder;
    std::stop_token m_stop;
    std::size_t m_sumOfFiles = 0;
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
    FolderListing listing{
        .unlisted = walk.unlisted, .stamp = walk.stamp(), .byProductStamps = std::move(walk.byProductStamps)};
    listing.archive.entries.resize(walk.files.size());
    parallelFor(walk.files.size(), stop, [&](std::uint64_t i) {
        listing.archive.entries[i] = entryOfFile(walk.files[i], (fs::path(folder) / walk.files[i]).string());
    });
    return listing;
}

std::string stampOfPath(const std::string& path, const std::stop_token& stop)
try {
    if (std::error_code ignored; !fs::is_directory(path, ignored))
        return stampOfFile(path);
    FolderWalk walk(path, stop);
    walk.list({});
    return walk.stamp();
} catch (const Error& error) {
    return error.cause();
}

} // namespace tl::io
