#include "app/engine/remote_engine.h"

#include "io/wire/limits.h"
#include "io/wire/value_checks.h"

namespace tl {
namespace {

wire::ReleaseHandle releaserFor(const std::weak_ptr<wire::Channel>& weakChannel)
{
    return std::make_shared<const std::function<void(wire::HandleId)>>([weakChannel](wire::HandleId id) {
        if (const auto channel = weakChannel.lock())
            channel->send({wire::Kind::Release, 0, wire::encodeRelease(id)});
    });
}

std::size_t bytesHeldBy(const wire::Message& message)
{
    return sizeof message + message.body.size();
}

} // namespace

RemoteEngine::RemoteEngine(wire::Link link, std::string banner, ExplainLoss explainLoss)
    : m_banner(std::move(banner)),
      m_explainLoss(std::move(explainLoss)),
      m_channel(std::make_shared<wire::Channel>(std::move(link))),
      m_release(releaserFor(m_channel)),
      m_reader(std::bind_front(&RemoteEngine::readMessages, this))
{
}

bool RemoteEngine::isAlive() const
{
    const std::scoped_lock lock(m_mutex);
    return !m_loss;
}

std::any RemoteEngine::answer(const requests::Request& request, const Call& call)
{
    throwIfStopped(call.stop);
    std::string body = wire::encodeRequest({request, call.priority}, m_release);
    std::unique_lock lock(m_mutex);
    const std::uint32_t number = ++m_lastNumber;
    Inbox& inbox = m_inboxes[number];
    lock.unlock();
    const auto closeInbox = [&] {
        lock.lock();
        for (const wire::Message& message : inbox.messages)
            m_waitingBytes -= bytesHeldBy(message);
        m_inboxes.erase(number);
        lock.unlock();
    };

    try {
        m_channel->send({wire::Kind::Request, number, std::move(body)});
        std::any answered = awaitAnswer(inbox, request, call);
        closeInbox();
        return answered;
    } catch (...) {
        closeInbox();
        // This stops the work, and frees the handles of an answer that is on its way.
        m_channel->send({wire::Kind::Cancel, number});
        throw;
    }
}

std::any RemoteEngine::awaitAnswer(Inbox& inbox, const requests::Request& request, const Call& call)
{
    std::uint32_t stepsDone = 0;
    while (true) {
        const auto [kind, number, body] = takeMessage(inbox, call.stop);
        if (kind == wire::Kind::Answer)
            return wire::decodeAnswer(body, request, m_release);
        if (kind == wire::Kind::Failure)
            throw wire::decodeFailure(body);
        if (kind == wire::Kind::Progress) {
            const std::uint32_t steps = std::clamp(wire::decodeProgress(body), stepsDone, wire::progressSteps);
            call.progress.expect(stepsDone == 0 && steps != 0 ? wire::progressSteps : 0);
            call.progress.advance(steps - std::exchange(stepsDone, steps));
            continue;
        }
        wire::require(kind == wire::Kind::News, "kind");
        if (call.mailbox != nullptr)
            call.mailbox->post(wire::decodeNews(body, request));
    }
}

wire::Message RemoteEngine::takeMessage(Inbox& inbox, const std::stop_token& stop)
{
    std::unique_lock lock(m_mutex);
    inbox.hasChanged.wait(lock, stop, [&] { return !inbox.messages.empty() || m_loss; });
    throwIfStopped(stop);
    if (inbox.messages.empty())
        throw EngineLost(*m_loss);
    wire::Message message = std::move(inbox.messages.front());
    inbox.messages.pop_front();
    m_waitingBytes -= bytesHeldBy(message);
    return message;
}

void RemoteEngine::readMessages(const std::stop_token& stop)
{
    std::string symptom;
    try {
        while (std::optional<wire::Message> message = m_channel->receive(stop, wire::limits::silence))
            deliver(std::move(*message));
    } catch (const Cancelled&) {
        return;
    } catch (const std::exception&) {
        symptom = currentError().cause();
    }
    const std::string loss = m_explainLoss(symptom);
    const std::scoped_lock lock(m_mutex);
    m_loss = loss;
    for (auto& [number, inbox] : m_inboxes)
        inbox.hasChanged.notify_one();
}

void RemoteEngine::deliver(wire::Message message)
{
    const std::scoped_lock lock(m_mutex);
    // There is none once the request has been cancelled.
    const auto inbox = m_inboxes.find(message.number);
    if (inbox == m_inboxes.end())
        return;
    wire::require(m_waitingBytes <= wire::limits::messageBytes, "amount of news");
    m_waitingBytes += bytesHeldBy(message);
    inbox->second.messages.push_back(std::move(message));
    inbox->second.hasChanged.notify_one();
}

} // namespace tl
