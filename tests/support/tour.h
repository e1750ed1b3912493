#pragma once

#include "io/wire/messages.h"

/// For the tests and the fuzzers of the wire. Nothing here needs Qt.
namespace tl::test {

/// Waits for the answer, and wants neither progress nor news.
template <class Request>
typename Request::Answer ask(Engine& engine, Request request)
{
    Progress progress;
    return engine.ask(std::move(request), {{}, progress});
}

/// Asks at least one request of each kind about the sample pair, as a window would. It exports to `output`.
void askEverything(Engine& engine, const std::string& output);

/// Passes each request and answer through its bytes on the way to another engine and back, and keeps them all.
class Transcript final : public Engine {
public:
    struct Exchange {
        requests::Request request;
        std::string requestBody;
        std::string answerBody;
        std::string newsBody;
    };

    explicit Transcript(Engine& inner) : m_inner(inner) {}

    std::any answer(const requests::Request& request, const Call& call) override;
    const std::vector<Exchange>& exchanges() const { return m_exchanges; }

    wire::AskedRequest decodeRequest(std::string_view body) const;
    std::any decodeAnswer(std::string_view body, const requests::Request& request) const;

private:
    Engine& m_inner;
    std::vector<wire::Handle> m_handles;
    wire::ReleaseHandle m_link = std::make_shared<const std::function<void(wire::HandleId)>>([](wire::HandleId) {});
    std::vector<Exchange> m_exchanges;
};

} // namespace tl::test
