#pragma once

#include "model/core/error.h"
#include "model/tensor/byte_source.h"

namespace tl::io {

/// `Deflate` is the bare stream of a zip entry. `Gzip` takes zlib's own framing too, and `Xz` the older `.lzma`.
enum class Codec : std::uint8_t { Deflate, Gzip, Bzip2, Xz, Lz4, Zstd };

/// The compressed data itself is at fault, and not the disk or the machine.
class CorruptData : public Error {
public:
    using Error::Error;
};

/// Decompresses a source from its start to its end.
class Decoder {
public:
    Decoder(Codec codec, SourcePtr compressed);
    ~Decoder();

    /// Returns how many bytes it wrote, which is 0 only at the end of the data. Throws if that is corrupt.
    std::size_t read(std::span<std::byte> out);
    /// Once `read` has returned 0: whether the data broke off rather than ended.
    bool wasCutOff() const { return !m_atFrameEnd; }

    class Engine;

private:
    bool startNextFrame();

    Codec m_codec;
    std::unique_ptr<Engine> m_engine;
    SourcePtr m_compressed;
    std::uint64_t m_nextOffset = 0;
    std::vector<std::byte> m_buffer;
    std::span<const std::byte> m_pending;
    bool m_atFrameEnd = false;
};

} // namespace tl::io
