#pragma once

#include "model/tensor/tensor.h"

#include <span>

namespace tl {

/// One of ggml's ways to store a run of values, together with their scales, in a fixed number of bytes.
struct BlockFormat {
    std::string_view name;
    /// Its number in a GGUF file.
    std::uint32_t id;
    std::size_t values;
    std::size_t bytes;

    /// What a tensor in this format says of itself.
    std::shared_ptr<const QuantizedForm> form() const;
};

/// In the order of `blocks::AllTypes`.
std::span<const BlockFormat> blockFormats();

/// The F32 values of the blocks that fill `packed`. `swappedFields` are the offsets within a block of the 16-bit fields
/// that are big-endian. `format` is one of `blockFormats`.
Tensor blockTensor(const BlockFormat& format, Shape shape, SourcePtr packed,
                   std::vector<std::size_t> swappedFields = {});

} // namespace tl
