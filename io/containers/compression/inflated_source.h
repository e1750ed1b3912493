#pragma once

#include "io/base/input.h"
#include "io/containers/compression/decoder.h"

namespace tl::io {

/// The first `size` decompressed bytes. They are decompressed in sequence, only as far as they are read, and
/// kept in the cache for random access. A read that has to decompress heeds `currentStop`.
SourcePtr inflatedSource(Codec codec, SourcePtr compressed, std::uint64_t size);

/// At most `count` bytes from the start.
std::string inflatedHead(Codec codec, const SourcePtr& compressed, std::size_t count);

struct InflatedSize {
    std::uint64_t bytes = 0;
    bool cutOff = false;
};

/// Decompresses everything and keeps nothing, since frames need not state their size. Refuses data that grows
/// beyond the limit.
InflatedSize measureInflated(Codec codec, const Input& input);

} // namespace tl::io
