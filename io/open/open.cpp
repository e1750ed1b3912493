#include "io/open/open.h"

#include "io/base/file/file_identity.h"
#include "io/base/file/file_source.h"
#include "io/base/file/output_policy.h"
#include "io/base/file_names.h"
#include "io/base/impostors.h"
#include "io/open/detect.h"
#include "io/open/dropped_ties.h"
#include "io/open/extensions.h"
#include "io/open/file_set.h"
#include "io/open/folder.h"
#include "io/open/shard_index.h"
#include "model/runtime/scheduler.h"

#include <filesystem>
#include <unordered_set>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

/// A log, a picture or the like, which a run may write to all the time and which has no bearing on the tensors.
bool isByProduct(const ArchiveEntry& entry)
try {
    const bool describesModel =
        fs::path(entry.name).filename() == "config.json" || !unshardedPathOf(entry.name).empty();
    if (describesModel || isNamedLikeTensors(entry.name))
        return false;
    const std::string head = headOf(*entry.bytes);
    return !isKnownFormat(head) && (isNamedLikeOtherContent(entry.name) || (!head.empty() && isText(head)));
} catch (const Error&) {
    // A read fails if the file has grown since it was listed.
    return isNamedLikeOtherContent(entry.name);
}

PathStamps stampsWithoutByProducts(PathStamps stamps, const Archive& folder, const Checkpoint& checkpoint)
{
    // The raw values of an unzipped checkpoint can look like text.
    const std::unordered_set<std::string_view> read(checkpoint.files.begin(), checkpoint.files.end());
    for (const ArchiveEntry& entry : folder.entries) {
        if (entry.bytes && !read.contains(entry.bytes->file()) && isByProduct(entry))
            stamps.erase(entry.bytes->file());
    }
    return stamps;
}

Checkpoint readFolder(const std::string& folder, FolderScope scope, const std::stop_token& stop)
{
    FolderListing listing = listFolder(folder, stop);
    Checkpoint checkpoint;
    checkpoint.path = folder;
    readFileSet(folderInput(stop), listing.archive, scope, checkpoint);
    checkpoint.stamps = stampsWithoutByProducts(std::move(listing.stamps), listing.archive, checkpoint);
    for (Unread& unlisted : listing.unlisted) {
        if (scope == FolderScope::Model && checkpoint.format != "folder")
            unlisted.kind = Unread::Kind::BesideModel;
        checkpoint.unread.push_back(std::move(unlisted));
    }
    return checkpoint;
}

Checkpoint readFileOrIndex(const fs::path& path, FolderScope scope, const std::stop_token& stop)
{
    const SourcePtr file = fileSource(path);
    if (isDistributedPiece(path))
        throw UnsupportedFormat(describeOtherFormatByName(path));
    PathStamps stamps;
    const auto stampBeside = [&](const std::string& name) {
        const fs::path beside = path.parent_path() / name;
        stamps[beside] = stampOfPath(beside);
    };
    const auto findBeside = [&](const std::string& name) {
        std::error_code ignored;
        const fs::path beside = path.parent_path() / name;
        return fs::exists(beside, ignored) ? std::optional(entryOfFile(name, beside)) : std::nullopt;
    };
    const std::string stem = withoutExtension(path.filename());
    Checkpoint checkpoint;
    try {
        if (const auto index = parseShardIndex(*file)) {
            for (const auto& [shard, names] : index->shards)
                stampBeside(shard);
            checkpoint = readShards(folderInput(stop), path, *index, findBeside, scope);
        } else {
            checkpoint = readAnyFormat(outermostInput(file, stem, stop));
        }
    } catch (const NotATensorFile& error) {
        const std::string byName = describeOtherFormatByName(path);
        throw Error(byName.empty() || !error.cause().starts_with("unknown format") ? error.cause() : byName);
    }
    std::optional<ArchiveEntry> config;
    if (isStandardModelStem(stem)) {
        stampBeside("config.json");
        config = findBeside("config.json");
    }
    findDroppedTies(checkpoint, config ? config->bytes : nullptr);
    checkpoint.stamps = std::move(stamps);
    return checkpoint;
}

} // namespace

std::string pathToOpen(const std::string& path)
{
    std::error_code ignored;
    return fs::exists(path, ignored) ? path : withHomeExpanded(path);
}

CheckpointPtr openCheckpoint(const std::string& path, const std::stop_token& stop, FolderScope scope)
try {
    const StopScope stopScope(stop);
    std::error_code ignored;
    const std::string found = pathToOpen(path);
    const std::string stamp = stampOfPath(found);
    auto checkpoint = std::make_shared<Checkpoint>(
        fs::is_directory(found, ignored) ? readFolder(found, scope, stop) : readFileOrIndex(found, scope, stop));
    checkpoint->path = found;
    checkpoint->stamps[found] = stamp;
    checkpoint->finish();
    return checkpoint;
} catch (const Error& error) {
    throw error.within(path);
} catch (const std::bad_alloc&) {
    throw Error("there is not enough memory to list its tensors", path);
}

} // namespace tl::io
