#pragma once

#include "model/tensor/checkpoint.h"

#include <optional>

namespace tl::io {

/// A `*.index.json`.
struct ShardIndex {
    /// Tensor names by shard, whose paths are relative and stay inside the index's folder.
    std::map<std::string, std::vector<std::string>> shards;
};

/// Nothing if the content is not JSON with a `weight_map`. Throws if it is a malformed index.
std::optional<ShardIndex> parseShardIndex(const ByteSource& file);

/// The index decides: a tensor that it does not name is left out, and one that is not where it says is damaged.
Checkpoint readShards(const std::string& indexPath, const ShardIndex& index, const std::stop_token& stop);

} // namespace tl::io
