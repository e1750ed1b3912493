#pragma once

#include "io/wire/pipe.h"

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace tl {

struct Command {
    /// The program, which is looked for on the PATH, and its arguments. No shell sees them.
    std::vector<std::string> words;
    /// `NAME=value`, besides this process's own.
    std::vector<std::string> environment;
};

/// The end of what a program has said, joined into one line for a message.
std::string lastLinesOf(const std::string& text);

/// A program with pipes for its three streams, in a session of its own and so without a terminal. It is expected to end
/// when its input closes.
class ChildProcess {
public:
    /// Throws if it cannot be started.
    explicit ChildProcess(const Command& command);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    /// Does not wait for it.
    ~ChildProcess();

    /// Its standard output and input. Once.
    wire::Link takeLink();
    /// The last lines of its standard error so far.
    std::string errorText();
    /// So that a login banner is not taken for the reason of a later failure.
    void forgetErrorText();
    /// Ends it, and whatever it has started.
    void terminate() const;

    struct Ending {
        std::string errorText;
        /// "exit status 127", or the signal. Empty if it is still running.
        std::string status;
    };
    /// Waits a moment for it to end.
    Ending awaitEnding();

private:
    void collectErrorText(const wire::Pipe& errors, const std::stop_token& stop);

    int m_id = -1;
    std::optional<wire::Link> m_link;
    std::mutex m_mutex;
    std::string m_errorText;
    std::atomic<bool> m_hasErrorTextEnded = false;
    std::jthread m_errorReader;
};

/// Ctrl-C, a hang-up or a `kill` of this process does not reach a child's session, so a launcher that is still waiting
/// for a password or a node would stay. After this call they end the children first.
void endChildrenOnSignals();

} // namespace tl
