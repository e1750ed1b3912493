#include "io/wire/frames.h"

#include "io/wire/limits.h"
#include "model/core/error.h"
#include "model/core/limits.h"

#include <cstring>
#include <memory>
#include <utility>
#include <zstd.h>

namespace tl::wire {
namespace {

struct FrameHeader {
    enum Flag : std::uint8_t { IsLast = 1, IsCompressed = 2, WantsReceipt = 4, AllFlags = 7 };

    std::uint32_t number = 0;
    std::uint16_t length = 0;
    Kind kind = Kind::Heartbeat;
    std::uint8_t flags = 0;
};

static_assert(sizeof(FrameHeader) == 8 && limits::frameBytes <= UINT16_MAX);

std::string compressed(std::string_view body)
{
    constexpr int fastestLevel = 1;
    std::string packed(ZSTD_compressBound(body.size()), '\0');
    const std::size_t size = ZSTD_compress(packed.data(), packed.size(), body.data(), body.size(), fastestLevel);
    if (ZSTD_isError(size) != 0)
        throw Error(std::string("cannot compress a message: ") + ZSTD_getErrorName(size));
    packed.resize(size);
    return packed;
}

/// The result grows with the data that is really there, whatever size the message claims.
std::string decompressed(std::string_view packed)
{
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    std::string body(4 * packed.size(), '\0');
    for (ZSTD_outBuffer output{};;) {
        output = {body.data(), body.size(), output.pos};
        const std::size_t wanted = ZSTD_decompressStream(context.get(), &output, &input);
        if (wanted == 0) {
            body.resize(output.pos);
            return body;
        }
        if (ZSTD_isError(wanted) != 0 || output.pos < output.size || packed.empty())
            throw Error("a message does not decompress");
        if (body.size() >= limits::messageBytes)
            tl::limits::refuse("bytes in a message", limits::messageBytes);
        body.resize(std::min(2 * body.size(), limits::messageBytes));
    }
}

} // namespace

OutgoingMessage::OutgoingMessage(Message message) : m_message(std::move(message))
{
    constexpr std::size_t shortestCompressed = 256;
    if (m_message.body.size() > limits::messageBytes)
        tl::limits::refuse("bytes in a message", limits::messageBytes);
    m_isCompressed = m_message.body.size() >= shortestCompressed;
    if (m_isCompressed)
        m_message.body = compressed(m_message.body);
}

bool OutgoingMessage::isLong() const
{
    return m_message.body.size() > limits::frameBytes;
}

std::string OutgoingMessage::takeFrame()
{
    const std::string_view part = std::string_view(m_message.body).substr(m_sent, limits::frameBytes);
    m_sent += part.size();
    FrameHeader header{m_message.number, static_cast<std::uint16_t>(part.size()), m_message.kind};
    header.flags |= bytesLeft() == 0 ? FrameHeader::IsLast : 0;
    header.flags |= m_isCompressed ? FrameHeader::IsCompressed : 0;
    header.flags |= isLong() ? FrameHeader::WantsReceipt : 0;
    return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(part);
}

void FrameReader::append(std::string_view bytes)
{
    m_bytes.erase(0, std::exchange(m_position, 0));
    m_bytes += bytes;
}

std::optional<Message> FrameReader::next()
{
    while (m_bytes.size() - m_position >= sizeof(FrameHeader)) {
        FrameHeader header;
        std::memcpy(&header, &m_bytes[m_position], sizeof header);
        if (header.kind > Kind::Heartbeat || header.flags > FrameHeader::AllFlags || header.length > limits::frameBytes)
            throw Error("something other than a message came over the link");
        if (m_bytes.size() - m_position < sizeof header + header.length)
            break;
        const std::string_view part = std::string_view(m_bytes).substr(m_position + sizeof header, header.length);
        m_position += sizeof header + part.size();
        m_owedReceipts += (header.flags & FrameHeader::WantsReceipt) != 0 ? 1 : 0;

        if ((header.flags & FrameHeader::IsLast) != 0) {
            std::string body = takePartial(header.number).append(part);
            const bool isCompressed = (header.flags & FrameHeader::IsCompressed) != 0;
            return Message{header.kind, header.number, isCompressed ? decompressed(body) : std::move(body)};
        }
        m_partial[header.number] += part;
        m_partialBytes += part.size();
        if (m_partialBytes > limits::messageBytes || m_partial.size() > limits::requestsAtOnce)
            throw Error("too much has come of messages that do not end");
    }
    return std::nullopt;
}

std::size_t FrameReader::takeOwedReceipts()
{
    return std::exchange(m_owedReceipts, 0);
}

std::string FrameReader::takePartial(std::uint32_t number)
{
    const auto partial = m_partial.extract(number);
    if (partial.empty())
        return {};
    m_partialBytes -= partial.mapped().size();
    return std::move(partial.mapped());
}

} // namespace tl::wire
