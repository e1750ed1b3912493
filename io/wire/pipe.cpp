#include "io/wire/pipe.h"

#include <array>
#include <fcntl.h>
#include <sys/poll.h>
#include <unistd.h>

namespace tl::wire {

Pipe::Pipe(io::Descriptor end) : m_end(std::move(end)), m_alarm(io::makePipeEnds())
{
    if (::fcntl(m_end.get(), F_SETFL, ::fcntl(m_end.get(), F_GETFL) | O_NONBLOCK) != 0)
        throw io::systemError("set up a pipe");
}

std::string Pipe::readSome(const std::stop_token& stop, Patience patience) const
{
    std::array<char, 64 << 10> buffer;
    while (true) {
        waitFor(POLLIN, stop, patience);
        const ssize_t count = ::read(m_end.get(), buffer.data(), buffer.size());
        if (count >= 0)
            return {buffer.data(), static_cast<std::size_t>(count)};
        if (errno == ECONNRESET)
            return {};
        if (errno != EINTR && errno != EAGAIN)
            throw io::systemError("read");
    }
}

void Pipe::write(std::string_view bytes, const std::stop_token& stop) const
{
    while (!bytes.empty()) {
        const ssize_t count = ::write(m_end.get(), bytes.data(), bytes.size());
        if (count >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(count));
        else if (errno == EAGAIN)
            waitFor(POLLOUT, stop, {});
        else if (errno != EINTR)
            throw io::systemError("write");
    }
}

void Pipe::waitFor(short events, const std::stop_token& stop, Patience patience) const
{
    const std::stop_callback ring(stop, [this] { std::ignore = ::write(m_alarm.writing.get(), "!", 1); });
    std::array<pollfd, 2> watched{{{m_end.get(), events, 0}, {m_alarm.reading.get(), POLLIN, 0}}};
    const int ready = ::poll(watched.data(), watched.size(), patience ? static_cast<int>(patience->count()) : -1);
    std::array<char, 64> rings{};
    if (watched[1].revents != 0)
        std::ignore = ::read(m_alarm.reading.get(), rings.data(), rings.size());
    throwIfStopped(stop);
    if (ready == 0)
        throw Silence("nothing has come for " + std::to_string(patience->count() / 1000) + " seconds");
}

} // namespace tl::wire
