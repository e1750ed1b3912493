#pragma once

#include "model/tensor/byte_source.h"

namespace tl::io::pickle {

/// Reads a source from front to back through a buffer. Throws where it ends too soon.
class Cursor {
public:
    Cursor(SourcePtr source, std::uint64_t offset);

    std::uint64_t position() const { return m_bufferStart + m_next; }

    std::uint8_t byte()
    {
        if (m_next == m_buffer.size())
            refill();
        return static_cast<std::uint8_t>(m_buffer[m_next++]);
    }

    std::uint64_t littleEndian(std::size_t bytes);
    std::string text(std::uint64_t count);
    /// Without its line break.
    std::string line(std::size_t maxBytes);
    void skip(std::uint64_t count);
    void require(std::uint64_t count) const;

private:
    void refill();

    SourcePtr m_source;
    std::string m_buffer;
    std::uint64_t m_bufferStart;
    std::size_t m_next = 0;
    std::uint64_t m_readSize = 0;
};

} // namespace tl::io::pickle
