#include "io/open/model_cache.h"

#include "io/base/file_names.h"
#include "io/open/detect.h"
#include "io/open/extensions.h"
#include "io/open/folder.h"
#include "io/open/snapshots.h"
#include "model/core/text.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

bool holdsReadableWeights(const ArchiveEntry& entry)
try {
    const bool isNamedLikeWeights =
        isNamedLikeTensors(entry.name) && !entry.name.ends_with("training_args.bin") && !isHiddenPath(entry.name);
    return isNamedLikeWeights && entry.bytes && isKnownFormat(headOf(*entry.bytes));
} catch (const Error&) {
    return false;
}

/// 0 if the id does not open.
std::uint64_t bytesOfCachedWeights(const ModelId& id, const std::stop_token& stop)
try {
    const FolderListing listing = listFolder(findSnapshot(id), stop);
    std::uint64_t bytes = 0;
    for (const ArchiveEntry& entry : listing.archive.entries) {
        throwIfStopped(stop);
        bytes += holdsReadableWeights(entry) ? entry.bytes->size() : 0;
    }
    return bytes;
} catch (const Error&) {
    return 0;
}

std::vector<std::string> componentsOfPath(std::string_view path)
{
    std::vector<std::string> components;
    for (const fs::path& component : fs::path(path).lexically_normal()) {
        if (!component.empty())
            components.push_back(component);
    }
    return components;
}

} // namespace

std::vector<CachedModel> listCachedModels(const std::stop_token& stop)
{
    std::vector<CachedModel> models;
    for (ModelId& id : modelsInCache()) {
        throwIfStopped(stop);
        std::vector<std::string> revisions = cachedRevisionsOf(id);
        revisions.insert(revisions.begin(), "");
        for (const std::string& revision : revisions) {
            id.revision = revision;
            if (const std::uint64_t bytes = bytesOfCachedWeights(id, stop); bytes != 0) {
                models.push_back({id.text(), bytes});
                break;
            }
        }
    }
    std::ranges::sort(models, {}, [](const CachedModel& model) { return std::pair(asciiLower(model.id), model.id); });
    return models;
}

std::optional<SnapshotPath> parseSnapshotPath(std::string_view path)
{
    const std::vector<std::string> components = componentsOfPath(path);
    for (std::size_t i = 0; i + 2 < components.size(); ++i) {
        const std::optional<ModelId> id = ModelId::ofFolder(components[i]);
        if (!id || components[i + 1] != "snapshots")
            continue;
        fs::path file;
        for (std::size_t below = i + 3; below < components.size(); ++below)
            file /= components[below];
        return SnapshotPath{id->name, components[i + 2], file};
    }
    return std::nullopt;
}

bool isInModelCache(std::string_view path)
{
    const std::vector<std::string> components = componentsOfPath(path);
    for (std::size_t i = 0; i < components.size(); ++i) {
        if (components[i].starts_with("models--") &&
            (i + 1 == components.size() || isOneOf(components[i + 1], {"snapshots", "blobs", "refs"})))
            return true;
    }
    return false;
}

} // namespace tl::io
