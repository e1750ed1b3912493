#pragma once

#include "io/wire/frames.h"
#include "io/wire/pipe.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace tl::wire {

/// Carries messages both ways over a link whose greetings are done. Those of one number stay in order. Otherwise the
/// shortest goes first, and little of a long one is under way at a time, so that a quick answer never queues behind a
/// picture in the buffers of ssh.
class Channel {
public:
    explicit Channel(Link link);

    /// From any thread. It does not wait for the link. A `Cancel` drops what is still to be sent for its number.
    void send(Message message);
    /// From one thread. Nothing at the end of the data. Receipts and heartbeats are not returned.
    std::optional<Message> receive(const std::stop_token& stop, Pipe::Patience patience = {});

private:
    using Clock = std::chrono::steady_clock;

    void writeFrames(const std::stop_token& stop);
    /// Empty if no message may go now.
    std::string takeNextFrame();
    void noteReceipt();

    Link m_link;
    FrameReader m_reader;

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::map<std::uint32_t, std::deque<OutgoingMessage>> m_queues;
    /// When each frame that still awaits its receipt was sent.
    std::deque<Clock::time_point> m_underWay;
    std::size_t m_mostUnderWay = 8;
    Clock::duration m_quickestTrip = Clock::duration::max();
    bool m_isBroken = false;
    std::jthread m_writer;
};

} // namespace tl::wire
