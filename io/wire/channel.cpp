#include "io/wire/channel.h"

#include "io/wire/limits.h"

#include <functional>

namespace tl::wire {

Channel::Channel(Link link) : m_link(std::move(link)), m_writer(std::bind_front(&Channel::writeFrames, this))
{
    m_reader.append(m_link.unread);
}

void Channel::send(Message message)
{
    const std::uint32_t number = message.number;
    const bool cancels = message.kind == Kind::Cancel;
    OutgoingMessage outgoing(std::move(message));
    const std::scoped_lock lock(m_mutex);
    if (m_isBroken)
        return;
    if (cancels)
        m_queues.erase(number);
    m_queues[number].push_back(std::move(outgoing));
    m_changed.notify_one();
}

std::optional<Message> Channel::receive(const std::stop_token& stop, Pipe::Patience patience)
{
    while (true) {
        std::optional<Message> message = m_reader.next();
        for (std::size_t owed = m_reader.takeOwedReceipts(); owed > 0; --owed)
            send({Kind::Receipt});
        if (!message) {
            const std::string bytes = m_link.in.readSome(stop, patience);
            if (bytes.empty())
                return std::nullopt;
            m_reader.append(bytes);
        } else if (message->kind == Kind::Receipt) {
            noteReceipt();
        } else if (message->kind != Kind::Heartbeat) {
            return message;
        }
    }
}

void Channel::writeFrames(const std::stop_token& stop)
try {
    while (true) {
        std::string frame;
        std::unique_lock lock(m_mutex);
        m_changed.wait_for(lock, stop, limits::heartbeat, [&] { return !(frame = takeNextFrame()).empty(); });
        lock.unlock();
        throwIfStopped(stop);
        m_link.out.write(frame.empty() ? OutgoingMessage({Kind::Heartbeat}).takeFrame() : frame, stop);
    }
} catch (const std::exception&) {
    // The reading side finds out why, as the data ends or falls silent.
    const std::scoped_lock lock(m_mutex);
    m_isBroken = true;
    m_queues.clear();
}

std::string Channel::takeNextFrame()
{
    auto chosen = m_queues.end();
    for (auto queue = m_queues.begin(); queue != m_queues.end(); ++queue) {
        const OutgoingMessage& first = queue->second.front();
        const bool mayGo = !first.isLong() || m_underWay.size() < m_mostUnderWay;
        if (mayGo && (chosen == m_queues.end() || first.bytesLeft() < chosen->second.front().bytesLeft()))
            chosen = queue;
    }
    if (chosen == m_queues.end())
        return {};

    std::deque<OutgoingMessage>& queue = chosen->second;
    if (queue.front().isLong())
        m_underWay.push_back(Clock::now());
    std::string frame = queue.front().takeFrame();
    if (queue.front().bytesLeft() == 0)
        queue.pop_front();
    if (queue.empty())
        m_queues.erase(chosen);
    return frame;
}

void Channel::noteReceipt()
{
    // A trip that takes longer than the quickest has waited in a queue, where a quick answer would wait too.
    constexpr std::chrono::milliseconds longestWait{40};
    constexpr std::size_t fewestFrames = 2;
    constexpr std::size_t mostFrames = 512;
    const std::scoped_lock lock(m_mutex);
    if (m_underWay.empty())
        throw Error("a receipt came for nothing");
    const Clock::duration trip = Clock::now() - m_underWay.front();
    const bool wasFull = m_underWay.size() >= m_mostUnderWay;
    m_underWay.pop_front();
    m_quickestTrip = std::min(m_quickestTrip, trip);
    if (trip - m_quickestTrip > longestWait)
        m_mostUnderWay = std::max(m_mostUnderWay - (wasFull ? 1 : 0), fewestFrames);
    else if (wasFull)
        m_mostUnderWay = std::min(m_mostUnderWay + 1, mostFrames);
    m_changed.notify_one();
}

} // namespace tl::wire
