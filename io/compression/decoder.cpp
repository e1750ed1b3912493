#include "io/compression/decoder.h"

#include "model/core/error.h"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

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

Error corrupt(const std::string& codec, const char* reason)
{
    return Error("the " + codec + " data is corrupt: " + (reason != nullptr ? reason : "cannot be decoded"));
}

class DeflateEngine final : public Decoder::Engine {
public:
    DeflateEngine()
    {
        if (inflateInit2(&m_stream, -MAX_WBITS) != Z_OK)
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
    }
    ~ZstdEngine() override { ZSTD_freeDCtx(m_context); }

    Step step(std::span<const std::byte> in, std::span<std::byte> out) override
    {
        ZSTD_inBuffer input{in.data(), in.size(), 0};
        ZSTD_outBuffer output{out.data(), out.size(), 0};
        const std::size_t status = ZSTD_decompressStream(m_context, &output, &input);
        if (ZSTD_isError(status) != 0)
            throw corrupt("zstd", ZSTD_getErrorName(status));
        return {input.pos, output.pos, status == 0};
    }

private:
    ZSTD_DCtx* m_context = ZSTD_createDCtx();
};

std::unique_ptr<Decoder::Engine> engineFor(Codec codec)
{
    if (codec == Codec::Deflate)
        return std::make_unique<DeflateEngine>();
    if (codec == Codec::Lz4)
        return std::make_unique<Lz4Engine>();
    return std::make_unique<ZstdEngine>();
}

} // namespace

Decoder::Decoder(Codec codec, SourcePtr compressed) : m_engine(engineFor(codec)), m_compressed(std::move(compressed)) {}

Decoder::~Decoder() = default;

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
        const Engine::Step step = m_engine->step(m_pending, out);
        if (step.consumed == 0 && step.produced == 0)
            return 0;
        m_pending = m_pending.subspan(step.consumed);
        m_atFrameEnd = step.frameEnded;
        if (step.produced != 0)
            return step.produced;
    }
}

} // namespace tl::io
