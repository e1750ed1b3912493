#pragma once

#include "model/tensor/dtype.h"
#include "model/tensor/packed_blocks.h"

namespace tl {

/// A sequence of elements that reads as contiguous and native, however it is stored. Safe to share between
/// threads.
class ElementStream {
public:
    virtual ~ElementStream() = default;

    virtual DType dtype() const = 0;
    virtual std::uint64_t size() const = 0;
    /// A tile of a permuted tensor is read best at once, and anything else in pieces that stay in the cache.
    virtual bool prefersOneRead() const { return false; }
    /// Writes `count * elementBytes(dtype())` bytes to `out`, which is aligned for the dtype.
    virtual void read(std::uint64_t first, std::size_t count, void* out) const = 0;

    /// Present if the first element begins a block, and `readBlocks` can stand in for `read`.
    virtual std::optional<PackedBlocks> blocks() const { return std::nullopt; }
    virtual void readBlocks(std::uint64_t /*firstBlock*/, std::size_t /*count*/, void* /*out*/) const {}
};

} // namespace tl
