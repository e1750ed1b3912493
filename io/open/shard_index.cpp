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
#include "model/runtime/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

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

/// The position in the shard of each of these names, or the number of its tensors for a name that it lacks.
std::vector<std::size_t> positionsIn(const Checkpoint& shard, const std::vector<std::string>& names)
{
    std::unordered_map<std::string_view, std::size_t> byName(shard.tensors.size());
    for (const Tensor& tensor : shard.tensors)
        byName.emplace(tensor.name, shard.indexOf(tensor));
    std::vector<std::size_t> positions(names.size());
    std::ranges::transform(names, positions.begin(), [&](const std::string& name) {
        const auto found = byName.find(name);
        return found != byName.end() ? found->second : shard.tensors.size();
    });
    return positions;
}

void addShard(Checkpoint& shard, const std::string& shardName, const std::vector<std::string>& names,
              const std::vector<std::size_t>& positions, FolderScope scope, Checkpoint& model)
{
    std::vector<bool> isClaimed(shard.tensors.size() + 1);
    for (std::size_t i = 0; i < names.size(); ++i) {
        isClaimed[positions[i]] = true;
        if (positions[i] < shard.tensors.size())
            model.add(std::move(shard.tensors[positions[i]]));
        else
            addLost(names[i], "it is missing from the shard " + shardName + ", where the index places it", model);
    }
    std::multimap<std::string, Tensor*> unclaimed;
    for (Tensor& tensor : shard.tensors) {
        if (!isClaimed[shard.indexOf(tensor)])
            unclaimed.emplace(tensor.name, &tensor);
    }
    for (const auto& [name, tensor] : unclaimed) {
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

/// Of two entries with one name, the last counts.
std::vector<bool> whichAreShadowed(const std::vector<MetadataNode>& entries)
{
    std::vector<bool> isShadowed(entries.size());
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::unordered_set<std::string_view> later(entries.size(), &memory);
    for (std::size_t i = entries.size(); i-- > 0;)
        isShadowed[i] = !later.insert(entries[i].key).second;
    return isShadowed;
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
    MetadataNode root = parseJsonTree(text, limits::tensors);
    const MetadataNode* map = root.child("weight_map");
    if (map == nullptr || map->kind != MetadataNode::Kind::Map)
        throw Error("the index's weight_map is not an object");
    std::vector<MetadataNode>& entries = root.children[static_cast<std::size_t>(map - root.children.data())].children;
    const std::vector<bool> isShadowed = whichAreShadowed(entries);
    ShardIndex index;
    auto shard = index.shards.end();
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (entries[i].kind != MetadataNode::Kind::String)
            throw Error("the index gives no file name for it", {}, entries[i].key);
        if (isShadowed[i])
            continue;
        if (shard == index.shards.end() || shard->first != entries[i].text)
            shard = index.shards.try_emplace(entries[i].text).first;
        shard->second.push_back(std::move(entries[i].key));
    }
    for (const auto& [name, tensors] : index.shards)
        requireInsideFolder(name);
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
    std::vector<std::vector<std::size_t>> positions(members.size());
    parallelFor(members.size(), set.stop, [&](std::uint64_t i) {
        if (const std::optional<Checkpoint>& content = members[i].content)
            positions[i] = positionsIn(*content, index.shards.at(shardNames[i]));
    });

    Checkpoint model;
    model.path = indexPath;
    model.files = {indexPath};
    model.format = "sharded";
    model.tensors.reserve(tensorCount);
    std::set<std::string> metadataKeys;
    std::size_t number = 0;
    for (const auto& [shard, names] : index.shards) {
        const std::vector<std::size_t>& places = positions[number];
        MemberFile file = std::move(members[number++]);
        if (!file.content) {
            const std::string reason =
                "the shard " + shard + (file.cause.empty() ? " is missing" : " cannot be read: " + file.cause);
            model.damage.emplace_back(fmt::format("{} ({})", reason, counted(names.size(), "tensor")), indexPath);
            for (const std::string& name : names)
                addLost(name, reason, model);
        } else {
            model.format = "sharded-" + file.content->format;
            addShard(*file.content, shard, names, places, scope, model);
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
