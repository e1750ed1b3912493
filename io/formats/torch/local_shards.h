#pragma once

#include "io/formats/torch/rebuilder.h"
#include "model/tensor/checkpoint.h"

namespace tl::io {

/// What one rank holds of a distributed tensor.
struct LocalShard {
    /// Damaged if its place cannot be told.
    Tensor values;
    ShardPlace place;
};

/// The shards of a DTensor or a ShardedTensor; a rank that holds none gets an empty one. Empty for any other tensor.
std::vector<LocalShard> localShardsOf(const Rebuilt& wrapper, Rebuilder& rebuilder);

} // namespace tl::io
