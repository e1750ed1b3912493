#pragma once

#include "model/tensor/metadata.h"
#include "model/tensor/tensor.h"

#include <stop_token>

namespace tl::io {

struct GgufEntry {
    std::string name;
    /// In PyTorch's order, with the fastest axis last. The file has them the other way round.
    Shape shape;
    std::uint32_t type = 0;
    /// From the start of the data.
    std::uint64_t offset = 0;
};

struct GgufHeader {
    bool isBigEndian = false;
    /// A vocabulary, or any very long array, is folded into a map of its `count` and its `first` items.
    MetadataNode metadata;
    std::vector<GgufEntry> entries;
    /// Without the padding after it.
    std::uint64_t size = 0;
};

/// Throws if it is cut off, of an unknown version, or beyond a limit.
GgufHeader parseGgufHeader(const ByteSource& file, const std::stop_token& stop);

} // namespace tl::io
