#pragma once

#include "io/wire/channel.h"
#include "io/wire/messages.h"

namespace tl {

/// Passes each request to a `tensorloupe-cli serve` at the other end of a link.
class RemoteEngine final : public Engine {
public:
    /// Is told what went wrong on the link, or nothing if the data just ended, and says why the engine is gone.
    using ExplainLoss = std::function<std::string(const std::string& symptom)>;

    /// The greetings are done. `banner` is the text that came before them.
    RemoteEngine(wire::Link link, std::string banner, ExplainLoss explainLoss);

    std::any answer(const requests::Request& request, const Call& call) override;
    bool isAlive() const override;
    const std::string& banner() const { return m_banner; }

private:
    /// What has come for one request, and its thread has not taken yet.
    struct Inbox {
        std::deque<wire::Message> messages;
        std::condition_variable_any hasChanged;
    };

    std::any awaitAnswer(Inbox& inbox, const requests::Request& request, const Call& call);
    wire::Message takeMessage(Inbox& inbox, const std::stop_token& stop);
    void readMessages(const std::stop_token& stop);
    void deliver(wire::Message message);

    std::string m_banner;
    ExplainLoss m_explainLoss;
    /// Handles may outlive the engine, and refer to this weakly.
    std::shared_ptr<wire::Channel> m_channel;
    wire::ReleaseHandle m_release;

    mutable std::mutex m_mutex;
    std::uint32_t m_lastNumber = 0;
    std::map<std::uint32_t, Inbox> m_inboxes;
    std::size_t m_waitingBytes = 0;
    std::optional<std::string> m_loss;
    std::jthread m_reader;
};

} // namespace tl
