#include "io/containers/compression/decoder.h"

#include "model/core/limits.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

namespace tl::io {

/// One library's streaming call.
class Decoder::Engine {
public:
    struct Step {
        std::size_t consumed;
        std::size_t produced;
        bool frameEnded;
    };

    Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    virtual ~Engine() = default;

    virtual Step step(std::span<const std::byte> in, std::span<std::byte> out) = 0;
};

namespace {

CorruptData corrupt(const std::string& codec, const char* reason)
{
    return CorruptData("the " + codec + " data is corrupt: " + (reason != nullptr ? reason : "cannot be decoded"));
}

[[noreturn]] void refuseWindow()
{
    limits::refuse("bytes of decompression window", std::uint64_t{1} << limits::compressionWindowBits);
}

class DeflateEngine final : public Decoder::Engine {
public:
    explicit DeflateEngine(Codec codec)
    {
        constexpr int detectFraming = 32;
        if (inflateInit2(&m_stream, codec == Codec::Gzip ? MAX_WBITS + detectFraming : -MAX_WBITS) != Z_OK)
            throw std::bad_alloc();
    }
    ~DeflateEngine() override { inflateEnd(&m_stream); }

    Step step(std::span<const std::byte> in, std::span<std::byte> out) override
    {
        m_stream.next_in = reinterpret_cast<const Bytef*>(in.data());
        m_stream.avail_in = static_cast<uInt>(in.size());
        m_stream.next_out = reinterpret_cast<Bytef*>(out.data());
        m_stream.avail_out = static_cast<uInt>(out.size());
        const int status = inflate(&m_stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            throw corrupt("deflated", m_stream.msg);
        return {in.size() - m_stream.avail_in, out.size() - m_stream.avail_out, status == Z_STREAM_END};
    }

private:
    z_stream m_stream{};
};

class Bzip2Engine final : public Decoder::Engine {
public:
    Bzip2Engine()
    {
        if (BZ2_bzDecompressInit(&m_stream, 0, 0) != BZ_OK)
            throw std::bad_alloc();
    }
    ~Bzip2Engine() override { BZ2_bzDecompressEnd(&m_stream); }

    Step step(std::span<const std::byte> in, std::span<std::byte> out) override
    {
        m_stream.next_in = const_cast<char*>(reinterpret_cast<const char*>(in.data())); // It only reads them.
        m_stream.avail_in = static_cast<unsigned>(in.size());
        m_stream.next_out = reinterpret_cast<char*>(out.data());
        m_stream.avail_out = static_cast<unsigned>(out.size());
        const int status = BZ2_bzDecompress(&m_stream);
        if (status != BZ_OK && status != BZ_STREAM_END)
            throw corrupt("bzip2", nullptr);
        return {in.size() - m_stream.avail_in, out.size() - m_stream.avail_out, status == BZ_STREAM_END};
    }

private:
    bz_stream m_stream{};
};

class XzEngine final : public Decoder::Engine {
public:
    XzEngine()
    {
        if (lzma_auto_decoder(&m_stream, std::uint64_t{1} << limits::compressionWindowBits, 0) != LZMA_OK)
            throw std::bad_alloc();
    }
    ~XzEngine() override { lzma_end(&m_stream); }

    Step step(std::span<const std::byte> in, std::span<std::byte> out) override
    {
        m_stream.next_in = reinterpret_cast<const std::uint8_t*>(in.data());
        m_stream.avail_in = in.size();
        m_stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
        m_stream.avail_out = out.size();
        const lzma_ret status = lzma_code(&m_stream, LZMA_RUN);
        if (status == LZMA_MEMLIMIT_ERROR)
            refuseWindow();
        if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR)
            throw corrupt("xz", nullptr);
        return {in.size() - m_stream.avail_in, out.size() - m_stream.avail_out, status == LZMA_STREAM_END};
    }

private:
    lzma_stream m_stream{};
};

class Lz4Engine final : public Decoder::Engine {
public:
    Lz4Engine()
    {
        if (LZ4F_isError(LZ4F_createDecompressionContext(&m_context, LZ4F_VERSION)) != 0)
            throw std::bad_alloc();
    }
    ~Lz4Engine() override { LZ4F_freeDecompressionContext(m_context); }

    Step step(std::span<const std::byte> in, std::span<std::byte> out) override
    {
        std::size_t consumed = in.size();
        std::size_t produced = out.size();
        const std::size_t status = LZ4F_decompress(m_context, out.data(), &produced, in.data(), &consumed, nullptr);
        if (LZ4F_isError(status) != 0)
            throw corrupt("LZ4", LZ4F_getErrorName(status));
        return {consumed, produced, status == 0};
    }

private:
    LZ4F_dctx* m_context = nullptr;
};

class ZstdEngine final : public Decoder::Engine {
public:
    ZstdEngine()
    {
        if (m_context == nullptr)
            throw std::bad_alloc();
        ZSTD_DCtx_setParameter(m_context, ZSTD_d_windowLogMax, limits::compressionWindowBits);
    }
    ~ZstdEngine() override { ZSTD_freeDCtx(m_context); }

    Step step(std::span<const std::byte> in, std::span<std::byte> out) override
    {
        ZSTD_inBuffer input{in.data(), in.size(), 0};
        ZSTD_outBuffer output{out.data(), out.size(), 0};
        const std::size_t status = ZSTD_decompressStream(m_context, &output, &input);
        if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
            refuseWindow();
        if (ZSTD_isError(status) != 0)
            throw corrupt("zstd", ZSTD_getErrorName(status));
        return {input.pos, output.pos, status == 0};
    }

private:
    ZSTD_DCtx* m_context = ZSTD_createDCtx();
};

std::unique_ptr<Decoder::Engine> engineFor(Codec codec)
{
    switch (codec) {
    case Codec::Bzip2:
        return std::make_unique<Bzip2Engine>();
    case Codec::Xz:
        return std::make_unique<XzEngine>();
    case Codec::Lz4:
        return std::make_unique<Lz4Engine>();
    case Codec::Zstd:
        return std::make_unique<ZstdEngine>();
    default:
        return std::make_unique<DeflateEngine>(codec);
    }
}

} // namespace

Decoder::Decoder(Codec codec, SourcePtr compressed)
    : m_codec(codec), m_engine(engineFor(codec)), m_compressed(std::move(compressed))
{
}

Decoder::~Decoder() = default;

/// Parallel compressors write many frames, and tapes pad the last with zeros. False if the buffer holds no more.
bool Decoder::startNextFrame()
{
    const auto next = std::ranges::find_if(m_pending, [](std::byte byte) { return byte != std::byte{}; });
    m_pending = {next, m_pending.end()};
    if (m_pending.empty() || m_codec == Codec::Deflate)
        return false;
    // These two go on to the next frame by themselves.
    if (m_codec != Codec::Lz4 && m_codec != Codec::Zstd)
        m_engine = engineFor(m_codec);
    return true;
}

std::size_t Decoder::read(std::span<std::byte> out)
{
    constexpr std::uint64_t bufferBytes = 64 << 10;
    while (true) {
        if (m_pending.empty() && m_nextOffset < m_compressed->size()) {
            m_buffer.resize(std::min(bufferBytes, m_compressed->size() - m_nextOffset));
            m_compressed->open()->read(m_nextOffset, m_buffer);
            m_nextOffset += m_buffer.size();
            m_pending = m_buffer;
        }
        if (m_atFrameEnd && !startNextFrame()) {
            if (m_nextOffset == m_compressed->size() || m_codec == Codec::Deflate)
                return 0;
            continue;
        }
        const Engine::Step step = m_engine->step(m_pending, out);
        m_pending = m_pending.subspan(step.consumed);
        m_atFrameEnd = step.frameEnded;
        if (step.produced != 0 || step.consumed == 0)
            return step.produced;
    }
}

} // namespace tl::io
