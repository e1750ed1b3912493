#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace tl::wire {

enum class Kind : std::uint8_t {
    // From the window.
    Request,
    /// A handle that it no longer holds.
    Release,
    // From the engine.
    Progress,
    News,
    Answer,
    Failure,
    // From either.
    /// Nothing more comes for this number, and what has come of it in part is void.
    Cancel,
    /// A frame of a long message has arrived.
    Receipt,
    Heartbeat,
};

struct Message {
    Kind kind = Kind::Heartbeat;
    /// That of the request which it belongs to.
    std::uint32_t number = 0;
    std::string body;
};

/// A message on its way out. It is compressed, and cut into frames so that others can pass between them.
class OutgoingMessage {
public:
    explicit OutgoingMessage(Message message);

    /// Whether it takes several frames, each of which the other end answers with a receipt.
    bool isLong() const;
    std::size_t bytesLeft() const { return m_message.body.size() - m_sent; }
    std::string takeFrame();

private:
    Message m_message;
    bool m_isCompressed = false;
    std::size_t m_sent = 0;
};

/// Puts messages together again. It throws at anything that is no frame, or is over a limit.
class FrameReader {
public:
    void append(std::string_view bytes);
    /// Nothing until more bytes have been appended.
    std::optional<Message> next();
    /// How many receipts the frames since the last call are owed.
    std::size_t takeOwedReceipts();

private:
    std::string takePartial(std::uint32_t number);

    std::string m_bytes;
    std::size_t m_position = 0;
    std::map<std::uint32_t, std::string> m_partial;
    std::size_t m_partialBytes = 0;
    std::size_t m_owedReceipts = 0;
};

} // namespace tl::wire
