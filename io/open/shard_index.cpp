#include "io/open/shard_index.h"

#include "io/base/file_names.h"
#include "io/base/impostors.h"
#include "io/base/json/json_events.h"
#include "io/base/member_merging.h"
#include "io/base/recorded_order.h"
#include "io/open/detect.h"
#include "io/open/extensions.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

/// Goes by the spelling, not by where links lead: the Hugging Face cache links every file to a folder above.
void requireInsideFolder(const std::string& shard)
{
    const fs::path path(shard);
    if (shard.empty() || shard.find('\0') != std::string::npos || path.is_absolute() ||
        std::ranges::count(path, fs::path("..")) != 0)
        throw Error("the index names the shard '" + elided(shard, 200) + "', which is outside its folder");
}

void addLost(const std::string& name, const std::string& reason, Checkpoint& model)
{
    Tensor lost{.name = name};
    lost.markDamaged(reason);
    model.add(std::move(lost));
}

void addShard(Checkpoint& shard, const std::string& shardName, const std::vector<std::string>& names, FolderScope scope,
              Checkpoint& model)
{
    std::unordered_map<std::string, Tensor*> unclaimed;
    for (Tensor& tensor : shard.tensors)
        unclaimed.emplace(tensor.name, &tensor);
    for (const std::string& name : names) {
        if (const auto found = unclaimed.extract(name))
            model.add(std::move(*found.mapped()));
        else
            addLost(name, "it is missing from the shard " + shardName + ", where the index places it", model);
    }
    for (const auto& [name, tensor] : std::map(unclaimed.begin(), unclaimed.end())) {
        if (scope == FolderScope::Model) {
            model.unread.push_back(
                {Unread::Kind::Array, name, "it lies in " + shardName + ", where the index does not place it"});
            continue;
        }
        tensor->name = withoutExtension(shardName) + "." + name;
        tensor->isExtra = tensor->isBuried = true;
        model.add(std::move(*tensor));
    }
    adoptReports(shard, {.label = shardName}, model);
}

} // namespace

std::optional<ShardIndex> parseShardIndex(const ByteSource& file)
{
    const std::string head = headOf(file);
    if (!startsLikeJsonObject(head) || isKnownFormat(head))
        return std::nullopt;
    if (file.size() > limits::indexBytes)
        limits::refuse("bytes of JSON index", limits::indexBytes);
    const std::string text = file.readText(0, file.size());
    if (text.find("\"weight_map\"") == std::string::npos)
        return std::nullopt;
    const MetadataNode root = parseJsonTree(text, limits::tensors);
    const MetadataNode* map = root.child("weight_map");
    if (map == nullptr || map->kind != MetadataNode::Kind::Map)
        throw Error("the index's weight_map is not an object");
    ShardIndex index;
    std::unordered_map<std::string_view, const MetadataNode*> last(map->children.size());
    for (const MetadataNode& entry : map->children)
        last[entry.key] = &entry;
    for (const MetadataNode& entry : map->children) {
        if (entry.kind != MetadataNode::Kind::String)
            throw Error("the index gives no file name for it", {}, entry.key);
        if (last[entry.key] == &entry)
            index.shards[entry.text].push_back(entry.key);
    }
    for (const auto& [shard, names] : index.shards)
        requireInsideFolder(shard);
    return index;
}

Checkpoint readShards(const Input& set, const std::string& indexPath, const ShardIndex& index, const ShardFinder& find,
                      FolderScope scope)
{
    std::vector<std::string> shardNames;
    std::size_t tensorCount = 0;
    for (const auto& [shard, names] : index.shards) {
        shardNames.push_back(shard);
        tensorCount += names.size();
    }
    std::vector<MemberFile> members = readNamedFiles(set, shardNames, find);

    Checkpoint model;
    model.path = indexPath;
    model.files = {indexPath};
    model.format = "sharded";
    model.tensors.reserve(tensorCount);
    std::set<std::string> metadataKeys;
    auto member = members.begin();
    for (const auto& [shard, names] : index.shards) {
        MemberFile file = std::move(*member++);
        if (!file.content) {
            const std::string reason =
                "the shard " + shard + (file.cause.empty() ? " is missing" : " cannot be read: " + file.cause);
            model.damage.emplace_back(fmt::format("{} ({})", reason, counted(names.size(), "tensor")), indexPath);
            for (const std::string& name : names)
                addLost(name, reason, model);
        } else {
            model.format = "sharded-" + file.content->format;
            addShard(*file.content, shard, names, scope, model);
            for (MetadataNode& entry : file.content->metadata.children) {
                if (metadataKeys.insert(entry.key).second)
                    model.metadata.children.push_back(std::move(entry));
            }
        }
    }
    applyRecordedOrder(model);
    markFollowedTensors(model);
    return model;
}

} // namespace tl::io
