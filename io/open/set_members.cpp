#include "io/open/set_members.h"

#include "io/base/file_names.h"
#include "io/open/extensions.h"
#include "io/open/gguf_parts.h"
#include "model/core/glob.h"
#include "model/tensor/shard_name.h"

#include <algorithm>
#include <filesystem>

namespace tl::io {

namespace {

/// One member for each folder and layout that the entries prove to be there.
std::vector<SetMember> groupPieces(const Archive& archive)
{
    std::map<std::pair<std::string, const PieceLayout*>, SetMember> found;
    for (const ArchiveEntry& entry : archive.entries) {
        const SetMember alone{.kind = SetMember::Kind::Pieces, .entry = &entry, .layout = layoutClaiming(entry)};
        if (alone.layout == nullptr)
            continue;
        const std::string folder = alone.folder();
        SetMember& member = found.try_emplace({folder, alone.layout}, alone).first->second;
        member.stem = folder.substr(0, folder.size() - 1);
        member.pieces.emplace(entry.name.substr(folder.size()), &entry);
    }
    std::vector<SetMember> members;
    for (auto& [key, member] : found) {
        const auto proves = [layout = member.layout](const auto& piece) {
            return provesLayout(*layout, *piece.second);
        };
        if (!std::ranges::any_of(member.pieces, proves))
            continue;
        // Its `.metadata` would make it pass for hidden.
        member.entry = member.pieces.rbegin()->second;
        members.push_back(std::move(member));
    }
    return members;
}

} // namespace

std::string tagInLatest(const ArchiveEntry& latest)
try {
    constexpr std::uint64_t longestName = 256;
    if (!latest.bytes || latest.bytes->size() > longestName)
        return {};
    const std::string text = latest.bytes->readText(0, latest.bytes->size());
    return text.substr(0, text.find_last_not_of(" \r\n/") + 1);
} catch (const Error&) {
    return {};
}

SetMembers::SetMembers(const Archive& archive, bool consolidates)
{
    for (const ArchiveEntry& entry : archive.entries)
        m_entries.emplace(entry.name, &entry);

    // First the members that take up several entries, each under the entry that stands for it.
    std::map<const ArchiveEntry*, SetMember> groups;
    std::set<const ArchiveEntry*> grouped;
    for (SetMember& member : groupPieces(archive)) {
        const bool joins = consolidates || member.layout->isAlwaysJoined;
        for (const auto& [name, piece] : member.pieces) {
            grouped.insert(piece);
            if (!joins)
                groups.emplace(
                    piece, SetMember{.entry = piece, .stem = withoutExtension(piece->name), .layout = member.layout});
        }
        if (const ArchiveEntry* entry = member.entry; joins) {
            groups.emplace(entry, std::move(member));
            continue;
        }
        for (const std::string& rank : ranksMissingByName(*member.layout, member.pieces))
            m_missingRanks.push_back(member.folder() + rank);
    }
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

/// With its final slash. Empty if there is no such file.
std::string SetMembers::latestFolder() const
{
    const ArchiveEntry* latest = find("latest");
    const std::string tag = latest != nullptr ? tagInLatest(*latest) : "";
    return tag.empty() ? tag : tag + "/";
}

const SetMember* SetMembers::mainPieces() const
{
    const std::string latest = latestFolder();
    const auto found = std::ranges::find_if(m_members, [&](const SetMember& member) {
        return member.layout != nullptr &&
               (member.folder().empty() || (member.layout == &zeroLayout && member.folder() == latest));
    });
    return found != m_members.end() ? &*found : nullptr;
}

std::string SetMembers::describeLostTag() const
{
    const std::string latest = latestFolder();
    const auto isOfZero = [](const SetMember& member) { return member.layout == &zeroLayout; };
    if (latest.empty() || mainPieces() != nullptr || std::ranges::none_of(m_members, isOfZero))
        return {};
    return "its file 'latest' names " + latest +
           ", which has no ZeRO files, so that save never finished; open the folder of another tag";
}

const SetMember* SetMembers::model() const
{
    // Whoever asks to consolidate means the pieces, even beside a model that was made from them.
    const SetMember* pieces = mainPieces();
    const bool isJoined = pieces != nullptr && pieces->kind == SetMember::Kind::Pieces;
    if (isJoined && !pieces->layout->isAlwaysJoined)
        return pieces;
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
    if (isJoined)
        return pieces;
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
