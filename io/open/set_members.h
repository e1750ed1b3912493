#pragma once

#include "io/open/shard_index.h"
#include "io/pieces/piece_layout.h"

namespace tl::io {

/// One checkpoint of a folder or an archive, or a file that may be one.
struct SetMember {
    enum class Kind : std::uint8_t { File, Sharded, Unzipped, Pieces };

    Kind kind = Kind::File;
    /// Its file, its index, its `data.pkl` or one of its pieces.
    const ArchiveEntry* entry = nullptr;
    /// What goes before the names of its tensors.
    std::string stem;
    ShardIndex index;
    /// For `Pieces`, and for a `File` that is one of the pieces of a checkpoint which is not being joined.
    const PieceLayout* layout = nullptr;
    /// By their names within the folder.
    std::map<std::string, const ArchiveEntry*> pieces;

    /// That of `entry`, with its final slash.
    std::string folder() const { return entry->name.substr(0, entry->name.rfind('/') + 1); }
    /// What messages call it.
    std::string label() const { return kind == Kind::Pieces && !stem.empty() ? stem : entry->name; }
};

/// The folder that DeepSpeed's file `latest` names. Empty if it cannot be read.
std::string tagInLatest(const ArchiveEntry& latest);

/// Sorts the entries of a folder or an archive into checkpoints. It must not outlive them.
class SetMembers {
public:
    /// Pieces that need not be joined are joined if it `consolidates`.
    SetMembers(const Archive& archive, bool consolidates);

    /// In the order of the entries.
    const std::vector<SetMember>& all() const { return m_members; }
    /// The member that makes the set one model, as `from_pretrained` would choose it. Null if there is none.
    const SetMember* model() const;
    /// Whether sentence-transformers loads it with the model, as it does `2_Dense/model.safetensors`.
    bool isModuleOfModel(const SetMember& member) const;
    /// The pieces at the top, or in the folder that DeepSpeed's `latest` names, joined or not. Null if there are none.
    const SetMember* mainPieces() const;
    /// Empty unless DeepSpeed's `latest` names a tag that has no files, while another tag has.
    std::string describeLostTag() const;
    /// Of the pieces that are not being joined.
    const std::vector<std::string>& missingRanks() const { return m_missingRanks; }
    const std::vector<std::string>& warnings() const { return m_warnings; }
    /// Null if there is none of that path.
    const ArchiveEntry* find(const std::string& path) const;

private:
    bool isUnzippedCheckpoint(const std::string& folder) const;
    bool isOnlyGguf(const SetMember& member) const;
    std::optional<SetMember> shardedMember(const ArchiveEntry& entry);

    std::string latestFolder() const;

    std::map<std::string_view, const ArchiveEntry*> m_entries;
    std::vector<SetMember> m_members;
    std::vector<std::string> m_warnings;
    std::vector<std::string> m_missingRanks;
};

} // namespace tl::io
