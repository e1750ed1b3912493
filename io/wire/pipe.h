#pragma once

#include "io/base/file/descriptor.h"

#include <chrono>
#include <optional>

namespace tl::wire {

/// One end of a pipe or a socket, whose reads and writes can be given up. One thread at a time may use it.
class Pipe {
public:
    using Patience = std::optional<std::chrono::milliseconds>;

    explicit Pipe(io::Descriptor end);

    /// The bytes that come next, or nothing at the end of the data. Throws `Cancelled`, or `Silence` if none come in
    /// time.
    std::string readSome(const std::stop_token& stop, Patience patience = {}) const;
    /// Throws if the other end has closed, provided that the process ignores SIGPIPE.
    void write(std::string_view bytes, const std::stop_token& stop) const;

private:
    void waitFor(short events, const std::stop_token& stop, Patience patience) const;

    io::Descriptor m_end;
    /// It gets a byte when a wait is stopped.
    io::PipeEnds m_alarm;
};

class Silence : public Error {
public:
    using Error::Error;
};

/// The two pipes between a window and an engine, as one of them sees them.
struct Link {
    Pipe in;
    Pipe out;
    /// What was read along with the greeting, and belongs to the first frames.
    std::string unread;
};

} // namespace tl::wire
