#pragma once

#include "model/runtime/cache.h"
#include "model/tensor/packed_blocks.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tl {

/// A handle on a source's bytes that keeps alive whatever reading needs. Safe to share between threads.
class ByteReader {
public:
    virtual ~ByteReader() = default;
    /// Fills `out` completely or throws. The caller keeps the range within the source.
    virtual void read(std::uint64_t offset, std::span<std::byte> out) const = 0;
    /// One of many short reads. Its bytes may not be used until `requireUnchanged` has passed, which costs as much as
    /// such a read, and so is best done once for all of them.
    virtual void readUnconfirmed(std::uint64_t offset, std::span<std::byte> out) const { read(offset, out); }
    virtual void requireUnchanged() const {}
    /// Has the kernel copy a range to an open file. False if it cannot, and the caller must read and write instead.
    virtual bool copyInto(int /*file*/, std::uint64_t /*fileOffset*/, std::uint64_t /*offset*/,
                          std::size_t /*count*/) const
    {
        return false;
    }
};

class ByteSource;
using SourcePtr = std::shared_ptr<const ByteSource>;

/// Immutable bytes of a known size: a file, a part of one, or something computed from those. File formats end
/// at this boundary.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    virtual std::uint64_t size() const = 0;
    /// The path to name in messages.
    virtual const std::string& file() const = 0;
    virtual std::shared_ptr<const ByteReader> open() const = 0;
    /// For a whole file, its identity and times when it was opened. Empty for any other source.
    virtual std::string stamp() const { return {}; }
    /// Present if its bytes are the values of the blocks that fill its one input.
    virtual std::optional<PackedBlocks> blocks() const { return std::nullopt; }
    /// The sources that this one's bytes come from.
    virtual std::vector<SourcePtr> inputs() const { return {}; }

    /// For headers. Checks the range before it allocates.
    std::string readText(std::uint64_t offset, std::uint64_t count) const;
    /// Holds what is derived from this source and its tensors.
    const CacheScope& cache() const { return m_cache; }

private:
    CacheScope m_cache;
};

SourcePtr memorySource(std::string bytes, std::string file);
/// Names a file whose bytes only another process can read. Opening it throws.
SourcePtr unreadableSource(std::string file);
/// Throws unless the range lies within `whole`.
SourcePtr sliceOf(SourcePtr whole, std::uint64_t offset, std::uint64_t size);

} // namespace tl
