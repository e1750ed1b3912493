#include "io/open/open.h"

#include "io/adapters/lora_adapter.h"
#include "io/base/file/file_source.h"
#include "io/base/file/output_policy.h"
#include "io/base/file_names.h"
#include "io/base/impostors.h"
#include "io/open/adapter_files.h"
#include "io/open/detect.h"
#include "io/open/extensions.h"
#include "io/open/file_set.h"
#include "io/open/folder.h"
#include "io/open/gguf_parts.h"
#include "io/open/shard_index.h"
#include "io/open/siblings.h"
#include "io/open/snapshots.h"
#include "io/pieces/piece_layout.h"
#include "io/schemes/settings.h"
#include "model/runtime/scheduler.h"

#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

/// A model says itself which files it needs, but nothing else shows that a set of files is short of one.
void accountForUnfinishedDownloads(FolderScope scope, Checkpoint& checkpoint)
{
    const std::string reason = "this download has not finished, so the snapshot may lack a file";
    for (const std::string& blob : unfinishedDownloadsOf(checkpoint.path)) {
        const Unread download{Unread::Kind::Part, blob, reason};
        if (scope == FolderScope::Model && checkpoint.format != "folder")
            checkpoint.warnings.push_back(download.text());
        else
            checkpoint.unread.push_back(download);
    }
}

Checkpoint readFolder(const std::string& folder, FolderScope scope, const Input& disk)
{
    FolderListing listing = listFolder(folder, disk.stop);
    Checkpoint checkpoint;
    checkpoint.path = folder;
    readFileSet(disk, listing.archive, scope, checkpoint);
    checkpoint.stamps = {{folder, listing.stamp}};
    // The raw values of an unzipped checkpoint can look like a log.
    for (const std::string& file : checkpoint.files)
        checkpoint.stamps.insert(listing.byProductStamps.extract(file));
    for (Unread& unlisted : listing.unlisted) {
        if (scope == FolderScope::Model && checkpoint.format != "folder")
            unlisted.kind = Unread::Kind::BesideModel;
        checkpoint.unread.push_back(std::move(unlisted));
    }
    accountForUnfinishedDownloads(scope, checkpoint);
    return checkpoint;
}

Checkpoint readCachedModel(const ModelId& id, FolderScope scope, const Input& disk)
{
    const std::string snapshot = findSnapshot(id);
    const std::string lack = unfinishedDownloadsOf(snapshot).empty() ? "" : ", as a download has not finished";
    const std::string noWeights = "the Hugging Face cache has no weights of this model" + lack +
                                  "; to download them, run: " + id.downloadCommand();
    try {
        Checkpoint checkpoint = readFolder(snapshot, scope, disk);
        // A lone `training_args.bin` opens, and would pass every check.
        if (checkpoint.tensors.empty() && checkpoint.damage.empty())
            throw Error(checkpoint.unread.empty() ? noWeights : checkpoint.unread.front().text() + "; " + noWeights);
        // The id is watched too, since a download can move its branch to another snapshot.
        checkpoint.stamps[id.text()] = checkpoint.stamps.at(snapshot);
        return checkpoint;
    } catch (const NotATensorFile&) {
        throw Error(noWeights);
    }
}

Checkpoint readFileOrIndex(const fs::path& path, FolderScope scope, const Input& disk)
{
    PathStamps stamps{{path, stampOfPath(path, disk.stop)}};
    const SourcePtr file = fileSource(path);
    if (isDistributedPiece(path))
        throw UnsupportedFormat(describeOtherFormatByName(path));
    const auto stampBeside = [&](const std::string& name) {
        const fs::path beside = path.parent_path() / name;
        // An index could name any folder, and the stamp of one covers all that is below it.
        if (std::error_code ignored; !fs::is_directory(beside, ignored))
            stamps[beside] = stampOfPath(beside, disk.stop);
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
            checkpoint = readShards(disk, path, *index, findBeside, scope);
        } else {
            checkpoint = readAnyFormat(disk.inner(file, stem));
            for (const std::string& part : laterGgufPartsOf(path.filename()))
                stampBeside(part);
        }
    } catch (const NotATensorFile& error) {
        const std::string byName = describeOtherFormatByName(path);
        throw Error(byName.empty() || !error.cause().starts_with("unknown format") ? error.cause() : byName);
    }
    if (const std::string remark = describeLonePiece(entryOfFile(path.filename(), path), checkpoint); !remark.empty())
        checkpoint.warnings.push_back(remark);
    for (const char* name : settingsFileNames)
        stampBeside(name);
    stampBeside(adapterConfigName);
    completeFromSiblings(disk, path.filename(), stem, findBeside, checkpoint);
    checkpoint.path = path;
    checkpoint.stamps = std::move(stamps);
    return checkpoint;
}

Checkpoint readPathOrModel(const std::string& path, FolderScope scope, const Input& disk)
{
    if (const std::optional<ModelId> id = modelMeantBy(path))
        return readCachedModel(*id, scope, disk);
    std::error_code ignored;
    const std::string found = pathToOpen(path);
    return fs::is_directory(found, ignored) ? readFolder(found, scope, disk) : readFileOrIndex(found, scope, disk);
}

void mergeAdapterAt(const std::string& path, const std::stop_token& stop, Checkpoint& base)
try {
    const std::string weights = adapterWeightsAt(pathToOpen(path));
    Checkpoint adapter = readFileOrIndex(weights, FolderScope::Model, folderInput(stop));
    mergeAdapterFile(adapter, base);
} catch (const Error& error) {
    throw error.within(path);
}

void listAsF32(Checkpoint& checkpoint)
{
    for (Tensor& tensor : checkpoint.tensors) {
        if (!tensor.quantized)
            continue;
        QuantizedForm form = *tensor.quantized;
        form.isListedAsStored = false;
        tensor.quantized = std::make_shared<QuantizedForm>(std::move(form));
    }
}

} // namespace

std::string pathToOpen(const std::string& path)
{
    try {
        if (const std::optional<ModelId> id = modelMeantBy(path))
            return findSnapshot(*id);
    } catch (const Error&) {
        return path; // Opening it says why it is not there.
    }
    std::error_code ignored;
    return fs::exists(path, ignored) ? path : withHomeExpanded(path);
}

CheckpointPtr openCheckpoint(const std::string& path, const std::stop_token& stop, FolderScope scope,
                             const Reading& reading)
try {
    const StopScope stopScope(stop);
    auto checkpoint = std::make_shared<Checkpoint>(readPathOrModel(path, scope, folderInput(stop, reading)));
    checkpoint->reading = reading;
    if (!reading.adapter.empty())
        mergeAdapterAt(reading.adapter, stop, *checkpoint);
    if (reading.weights == QuantizedWeights::Dequantized)
        listAsF32(*checkpoint);
    checkpoint->finish();
    return checkpoint;
} catch (const Error& error) {
    throw error.within(path);
} catch (const std::bad_alloc&) {
    throw Error("there is not enough memory to list its tensors", path);
}

} // namespace tl::io
