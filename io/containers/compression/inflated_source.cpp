#include "io/containers/compression/inflated_source.h"

#include "io/containers/compression/spill.h"
#include "model/core/display.h"
#include "model/runtime/scheduler.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace tl::io {
namespace {

constexpr std::uint64_t stepBytes = 256 << 10;

/// A mutex whose `lock` throws `Cancelled` rather than wait on after `currentStop` is set.
class StoppableMutex {
public:
    void lock()
    {
        std::unique_lock guard(m_mutex);
        if (!m_released.wait(guard, currentStop(), [this] { return !m_isHeld; }))
            throw Cancelled();
        m_isHeld = true;
    }

    void unlock()
    {
        const std::scoped_lock guard(m_mutex);
        m_isHeld = false;
        m_released.notify_all();
    }

private:
    std::mutex m_mutex;
    std::condition_variable_any m_released;
    bool m_isHeld = false;
};

class InflatingReader final : public ByteReader {
public:
    InflatingReader(Codec codec, SourcePtr compressed, std::uint64_t size)
        : m_decoder(std::make_unique<Decoder>(codec, std::move(compressed))), m_size(size), m_spill(size)
    {
    }

    void read(std::uint64_t offset, std::span<std::byte> out) const override
    {
        if (m_ready < offset + out.size())
            inflateUpTo(offset + out.size());
        m_spill.read(offset, out);
    }

    std::size_t cost() const { return m_spill.cost() + stepBytes; }

private:
    void inflateUpTo(std::uint64_t end) const
    {
        const std::scoped_lock lock(m_mutex);
        const std::stop_token stop = currentStop();
        // Reading a header should not inflate much more than the header.
        std::vector<std::byte> buffer(std::min(stepBytes, 2 * end));
        while (m_ready < end) {
            if (m_failure)
                std::rethrow_exception(m_failure);
            throwIfStopped(stop); // Between two steps, so the next reader carries on from here.
            try {
                const std::size_t count =
                    m_decoder->read(std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), m_size - m_ready)));
                if (count == 0)
                    throw CorruptData("the compressed data is truncated: " + counted(m_size - m_ready, "byte") +
                                      " missing");
                m_spill.write(m_ready, std::span(buffer).first(count));
                m_ready += count;
            } catch (const Error&) {
                m_failure = std::current_exception(); // The decoder cannot go back and try again.
            }
        }
        if (m_ready == m_size)
            m_decoder.reset();
    }

    mutable StoppableMutex m_mutex;
    mutable std::unique_ptr<Decoder> m_decoder;
    std::uint64_t m_size;
    mutable Spill m_spill;
    mutable std::atomic<std::uint64_t> m_ready = 0;
    mutable std::exception_ptr m_failure;
};

class InflatedSource final : public ByteSource {
public:
    InflatedSource(Codec codec, SourcePtr compressed, std::uint64_t size)
        : m_codec(codec), m_compressed(std::move(compressed)), m_size(size)
    {
    }

    std::uint64_t size() const override { return m_size; }
    const std::string& file() const override { return m_compressed->file(); }
    std::vector<SourcePtr> inputs() const override { return {m_compressed}; }

    std::shared_ptr<const ByteReader> open() const override
    {
        return cache().get<InflatingReader>(
            {CacheKind::Reader}, [&] { return std::make_shared<InflatingReader>(m_codec, m_compressed, m_size); },
            [](const InflatingReader& reader) { return reader.cost(); });
    }

private:
    Codec m_codec;
    SourcePtr m_compressed;
    std::uint64_t m_size;
};

} // namespace

SourcePtr inflatedSource(Codec codec, SourcePtr compressed, std::uint64_t size)
{
    return std::make_shared<InflatedSource>(codec, std::move(compressed), size);
}

std::string inflatedHead(Codec codec, const SourcePtr& compressed, std::size_t count)
{
    Decoder decoder(codec, compressed);
    std::string head(count, '\0');
    std::size_t filled = 0;
    for (std::size_t more = 1; more != 0 && filled < count; filled += more)
        more = decoder.read(std::as_writable_bytes(std::span(head)).subspan(filled));
    if (filled == 0 && decoder.wasCutOff())
        throw CorruptData("the compressed file is truncated before any of its content");
    head.resize(filled);
    return head;
}

InflatedSize measureInflated(Codec codec, const Input& input)
{
    Decoder decoder(codec, input.bytes);
    std::vector<std::byte> buffer(stepBytes);
    std::uint64_t bytes = 0;
    while (const std::size_t count = decoder.read(buffer)) {
        throwIfStopped(input.stop);
        input.chargeUnpacking(count);
        bytes += count;
    }
    return {bytes, decoder.wasCutOff()};
}

} // namespace tl::io
