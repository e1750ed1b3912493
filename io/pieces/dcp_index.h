#pragma once

#include "model/tensor/tensor.h"

#include <optional>

namespace tl::io {

/// Where one chunk of a tensor, or one value that is no tensor, is stored.
struct DcpRange {
    std::string file;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    /// Whether the range is a zstd frame around its content.
    bool isCompressed = false;
};

struct DcpChunk {
    Shape origin;
    Shape shape;
    /// Absent if the index does not say where it is.
    std::optional<DcpRange> range;
};

/// A key of the state dict. One that is no tensor has a single chunk without axes.
struct DcpEntry {
    std::string name;
    bool isTensor = false;
    DType dtype = DType::Unknown;
    Shape shape;
    std::vector<DcpChunk> chunks;
};

/// Reads the `.metadata` of torch.distributed.checkpoint. Throws if it is not one.
std::vector<DcpEntry> readDcpIndex(const SourcePtr& file, const std::stop_token& stop);

} // namespace tl::io
