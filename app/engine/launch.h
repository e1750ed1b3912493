#pragma once

#include "app/engine/child_process.h"
#include "app/engine/remote_engine.h"

namespace tl {

/// One try at starting an engine in another process. Unless that succeeds, the process is ended along with this.
class Launch {
public:
    /// `place` names where the engine is, for messages.
    Launch(const Command& command, std::string place);
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch();

    /// To the command's standard input, before the greetings.
    void send(std::string_view bytes, const std::stop_token& stop);
    /// Throws a `wire::VersionMismatch`, or an error with what the command has said. Meanwhile that is the
    /// remark of the progress. If it has printed `loggedInMark`, its output is a banner, and is left out of the error.
    void awaitGreeting(const Call& call, std::string_view loggedInMark = {});
    /// What the command has printed before the greeting, or instead of it.
    const std::string& printed() const { return m_printed; }
    /// After the greeting. `banner` is as much of what was printed as the user should see.
    EnginePtr takeEngine(std::string banner, const std::stop_token& stop);

private:
    std::shared_ptr<ChildProcess> m_process;
    wire::Link m_link;
    std::string m_place;
    std::string m_printed;
};

/// For a command that ends in `tensorloupe-cli serve`.
EnginePtr launchEngine(const Command& command, const std::string& place, const Call& call);

} // namespace tl
