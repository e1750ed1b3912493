#pragma once

#include "model/runtime/scratch.h"
#include "model/tensor/tiling.h"
#include <mutex>

namespace tl {

/// Serves the dense bytes of a permuted tensor to a reader that must go from front to back, as a zip archive does.
/// Any stretch of such a tensor may lie all over its file, so it reads few long stretches and keeps the last one.
class ReadAhead {
public:
    static constexpr std::uint64_t defaultBytes = 64 << 20;

    explicit ReadAhead(Tensor tensor, std::uint64_t mostBytes = defaultBytes);

    void read(std::uint64_t offset, std::span<std::byte> out);

private:
    void loadStretchHolding(std::uint64_t offset);

    Tensor m_tensor;
    Tiling m_stretches;
    std::mutex m_mutex;
    Scratch m_memory;
    std::span<std::byte> m_loaded;
    std::uint64_t m_loadedOffset = 0;
};

} // namespace tl
