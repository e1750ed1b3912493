#include "io/formats/pickle/cursor.h"

#include "model/core/error.h"
#include "model/core/limits.h"

#include <algorithm>

namespace tl::io::pickle {

Cursor::Cursor(SourcePtr source, std::uint64_t offset) : m_source(std::move(source)), m_bufferStart(offset) {}

std::uint64_t Cursor::littleEndian(std::size_t bytes)
{
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes; ++i)
        value |= std::uint64_t{byte()} << (8 * i);
    return value;
}

std::string Cursor::text(std::uint64_t count)
{
    std::string result =
        count <= m_buffer.size() - m_next ? m_buffer.substr(m_next, count) : m_source->readText(position(), count);
    skip(count);
    return result;
}

std::string Cursor::line(std::size_t maxBytes)
{
    std::string result;
    for (char next = static_cast<char>(byte()); next != '\n'; next = static_cast<char>(byte())) {
        if (result.size() == maxBytes)
            limits::refuse("bytes in a line", maxBytes);
        result += next;
    }
    return result;
}

void Cursor::skip(std::uint64_t count)
{
    if (count <= m_buffer.size() - m_next) {
        m_next += count;
        return;
    }
    require(count);
    // What follows an array may be only a few bytes before the next one.
    if (count > m_readSize)
        m_readSize = 0;
    m_bufferStart = position() + count;
    m_buffer.clear();
    m_next = 0;
}

void Cursor::require(std::uint64_t count) const
{
    if (count > m_source->size() - std::min(position(), m_source->size()))
        throw Error("truncated before its end");
}

void Cursor::refill()
{
    require(1);
    // Starts small, since a file may hold thousands of tiny pickles.
    m_readSize = std::clamp<std::uint64_t>(2 * m_readSize, 256, 64 << 10);
    m_bufferStart = position();
    m_next = 0;
    m_buffer = m_source->readText(m_bufferStart, std::min(m_readSize, m_source->size() - m_bufferStart));
}

} // namespace tl::io::pickle
