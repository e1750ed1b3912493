#pragma once

#include <cstdint>

namespace tl {

/// The GGUF blocks that some F32 values are decoded from, for a reader that would rather decode them itself.
struct PackedBlocks {
    /// A position in `blocks::AllTypes`.
    std::uint32_t type = 0;
    /// Of one block.
    std::uint32_t values = 0;
    std::uint32_t bytes = 0;
};

} // namespace tl
