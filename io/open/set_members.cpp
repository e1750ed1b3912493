#include "io/open/set_members.h"

#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "io/open/gguf_parts.h"
#include "model/core/glob.h"
#include "model/tensor/shard_name.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {

SetMembers::SetMembers(const Archive& archive)
{
    for (const ArchiveEntry& entry : archive.entries)
        m_entries.emplace(entry.name, &entry);

    // First the members that take up several entries, each under the entry that stands for it.
    std::map<const ArchiveEntry*, SetMember> groups;
    std::set<const ArchiveEntry*> grouped;
    for (const ArchiveEntry& entry : archive.entries) {
        SetMember member{.entry = &entry};
        const std::string folder = member.folder();
        if (entry.name == folder + "data.pkl" && isUnzippedCheckpoint(folder)) {
            member.kind = SetMember::Kind::Unzipped;
            member.stem = folder.substr(0, folder.size() - 1);
            for (auto inside = m_entries.lower_bound(folder);
                 inside != m_entries.end() && inside->first.starts_with(folder); ++inside)
                grouped.insert(inside->second);
            groups.emplace(&entry, std::move(member));
        } else if (std::optional<SetMember> sharded = shardedMember(entry)) {
            for (const auto& [shard, names] : sharded->index.shards)
                grouped.insert(find(folder + shard));
            groups.emplace(&entry, std::move(*sharded));
        } else if (const std::vector<std::string> parts = laterGgufPartsOf(entry.name); !parts.empty()) {
            for (const std::string& part : parts)
                grouped.insert(find(part));
            member.stem = withoutShardNumber(withoutExtension(entry.name));
            groups.emplace(&entry, std::move(member));
        }
    }
    for (const ArchiveEntry& entry : archive.entries) {
        const bool isMacLitter = entry.name.starts_with("__MACOSX/") || matchesGlob("*/._*", "/" + entry.name);
        if (const auto group = groups.extract(&entry))
            m_members.push_back(std::move(group.mapped()));
        else if (!grouped.contains(&entry) && !entry.name.ends_with('/') && !isMacLitter)
            m_members.push_back({.entry = &entry, .stem = withoutExtension(entry.name)});
    }
}

const ArchiveEntry* SetMembers::find(const std::string& path) const
{
    const auto found = m_entries.find(std::filesystem::path(path).lexically_normal().string());
    return found != m_entries.end() ? found->second : nullptr;
}

/// Any pickle may be called `data.pkl`, so there has to be more of an archive beside it.
bool SetMembers::isUnzippedCheckpoint(const std::string& folder) const
{
    const auto storage = m_entries.lower_bound(folder + "data/0");
    const bool hasStorage = storage != m_entries.end() && storage->first.starts_with(folder + "data/") &&
                            storage->first.find_first_not_of("0123456789", folder.size() + 5) == std::string_view::npos;
    return hasStorage || find(folder + "byteorder") != nullptr || find(folder + ".data/version") != nullptr;
}

std::optional<SetMember> SetMembers::shardedMember(const ArchiveEntry& entry)
{
    const std::string unsharded = unshardedPathOf(entry.name);
    if (unsharded.empty())
        return std::nullopt;
    SetMember member{SetMember::Kind::Sharded, &entry, withoutExtension(unsharded)};
    if (find(unsharded) != nullptr) {
        m_warnings.push_back(entry.name + " is not used, since " + unsharded + " is there");
        return std::nullopt;
    }
    try {
        std::optional<ShardIndex> index = entry.bytes ? parseShardIndex(*entry.bytes) : std::nullopt;
        // An index of a standard name stays a member even if it is not one, so that reading it says what is wrong.
        if (!index && !isStandardModelStem(member.stem))
            return std::nullopt;
        member.index = std::move(index).value_or(ShardIndex());
    } catch (const Error&) {
        member.index = {};
    }
    return member;
}

bool SetMembers::isModuleOfModel(const SetMember& member) const
{
    return liesInModuleFolder(member.stem) && isStandardModelStem(member.stem) && find("modules.json") != nullptr;
}

const SetMember* SetMembers::model() const
{
    std::vector<const SetMember*> atTop;
    for (const SetMember& member : m_members) {
        if (member.folder().empty() && !isHiddenPath(member.entry->name))
            atTop.push_back(&member);
    }
    for (const std::string_view pattern :
         {"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json",
          "adapter_model.safetensors", "*.safetensors.index.json", "*.index.json"}) {
        for (const SetMember* member : atTop) {
            const bool isLiveIndexOrFile = member->kind == SetMember::Kind::Sharded || !pattern.ends_with(".json");
            if (isLiveIndexOrFile && matchesGlob(pattern, member->entry->name))
                return member;
        }
    }
    // A variant's index, a GGUF, or the pickle of an unzipped checkpoint decides only if it has no rival.
    std::erase_if(atTop, [](const SetMember* member) {
        return member->kind == SetMember::Kind::File &&
               (!isNamedLikeTensors(member->entry->name) || member->entry->name == "training_args.bin");
    });
    if (atTop.size() != 1)
        return nullptr;
    return atTop.front()->kind != SetMember::Kind::File || isOnlyGguf(*atTop.front()) ? atTop.front() : nullptr;
}

/// A GGUF above folders of other checkpoints is just one file of a dump.
bool SetMembers::isOnlyGguf(const SetMember& member) const
{
    const std::string& name = member.entry->name;
    const auto isRival = [](const SetMember& other) {
        return !other.folder().empty() && !isHiddenPath(other.entry->name) &&
               (other.kind != SetMember::Kind::File || isNamedLikeTensors(other.entry->name));
    };
    return lowerExtensionOf(name) == ".gguf" && parseShardName(name).value_or(ShardName()).number <= 1 &&
           std::ranges::none_of(m_members, isRival);
}

} // namespace tl::io
