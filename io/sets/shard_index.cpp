#include "io/sets/shard_index.h"

#include "io/impostors.h"
#include "io/json/json_events.h"
#include "io/recorded_order.h"
#include "io/sets/member_files.h"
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

void addShard(Checkpoint& shard, const std::string& shardName, const std::vector<std::string>& names, Checkpoint& model)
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
    if (!unclaimed.empty())
        shard.warnings.push_back("left out " + counted(unclaimed.size(), "tensor") +
                                 " that the index does not place there");
    adoptReports(shard, shardName, model);
}

} // namespace

std::optional<ShardIndex> parseShardIndex(const ByteSource& file)
{
    if (!startsLikeJsonObject(file.readText(0, std::min<std::uint64_t>(file.size(), 256))))
        return std::nullopt;
    if (file.size() > limits::headerBytes)
        limits::refuse("bytes of JSON index", limits::headerBytes);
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

Checkpoint readShards(const std::string& indexPath, const ShardIndex& index, const std::stop_token& stop)
{
    std::vector<std::string> paths;
    std::size_t tensorCount = 0;
    for (const auto& [shard, names] : index.shards) {
        paths.push_back((fs::path(indexPath).parent_path() / shard).string());
        tensorCount += names.size();
    }
    std::vector<MemberFile> members = readMemberFiles(paths, stop);

    Checkpoint model;
    model.files = {indexPath};
    model.format = "sharded";
    model.tensors.reserve(tensorCount);
    std::set<std::string> metadataKeys;
    auto member = members.begin();
    for (const auto& [shard, names] : index.shards) {
        MemberFile file = std::move(*member++);
        if (file.error) {
            std::error_code ignored;
            const bool exists = fs::exists(file.error->file(), ignored);
            const std::string reason =
                "the shard " + shard + (exists ? " cannot be read: " + file.error->cause() : " is missing");
            model.damage.emplace_back(fmt::format("{} ({})", reason, counted(names.size(), "tensor")), indexPath);
            for (const std::string& name : names)
                addLost(name, reason, model);
        } else if (file.content) {
            model.format = "sharded-" + file.content->format;
            addShard(*file.content, shard, names, model);
            for (MetadataNode& entry : file.content->metadata.children) {
                if (metadataKeys.insert(entry.key).second)
                    model.metadata.children.push_back(std::move(entry));
            }
        }
    }
    applyRecordedOrder(model);
    return model;
}

} // namespace tl::io
