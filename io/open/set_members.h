#pragma once

#include "io/open/shard_index.h"

namespace tl::io {

/// One checkpoint of a folder or an archive, or a file that may be one.
struct SetMember {
    enum class Kind : std::uint8_t { File, Sharded, Unzipped };

    Kind kind = Kind::File;
    /// Its file, its index or its `data.pkl`.
    const ArchiveEntry* entry = nullptr;
    /// What goes before the names of its tensors.
    std::string stem;
    ShardIndex index;

    /// That of `entry`, with its final slash.
    std::string folder() const { return entry->name.substr(0, entry->name.rfind('/') + 1); }
};

/// Sorts the entries of a folder or an archive into checkpoints. It must not outlive them.
class SetMembers {
public:
    explicit SetMembers(const Archive& archive);

    /// In the order of the entries.
    const std::vector<SetMember>& all() const { return m_members; }
    /// The member that makes the set one model, as `from_pretrained` would choose it. Null if there is none.
    const SetMember* model() const;
    /// Whether sentence-transformers loads it with the model, as it does `2_Dense/model.safetensors`.
    bool isModuleOfModel(const SetMember& member) const;
    const std::vector<std::string>& warnings() const { return m_warnings; }
    /// Null if there is none of that path.
    const ArchiveEntry* find(const std::string& path) const;

private:
    bool isUnzippedCheckpoint(const std::string& folder) const;
    bool isOnlyGguf(const SetMember& member) const;
    std::optional<SetMember> shardedMember(const ArchiveEntry& entry);

    std::map<std::string_view, const ArchiveEntry*> m_entries;
    std::vector<SetMember> m_members;
    std::vector<std::string> m_warnings;
};

} // namespace tl::io
