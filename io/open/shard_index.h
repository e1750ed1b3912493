#pragma once

#include "io/open/member_files.h"
#include "io/open/open.h"

#include <optional>

namespace tl::io {

/// A `*.index.json`.
struct ShardIndex {
    /// Tensor names by shard, whose paths are relative and stay inside the index's folder.
    std::map<std::string, std::vector<std::string>> shards;
};

/// Nothing if the content is not JSON with a `weight_map`. Throws if it is a malformed index.
std::optional<ShardIndex> parseShardIndex(const ByteSource& file);

/// The index decides: a tensor that is not where it says is damaged, and one that it does not name is read only with
/// `FolderScope::AllFiles`. `set` is the folder or archive that holds the shards.
Checkpoint readShards(const Input& set, const std::string& indexPath, const ShardIndex& index, const ShardFinder& find,
                      FolderScope scope);

} // namespace tl::io
