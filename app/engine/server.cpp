#include "app/engine/server.h"

#include "io/wire/channel.h"
#include "io/wire/greeting.h"
#include "io/wire/limits.h"
#include "io/wire/messages.h"
#include "io/wire/value_checks.h"
#include "model/runtime/sleep.h"

namespace tl {
namespace {

using wire::Kind;

/// What the engine has handed out, and the window still holds.
class HandleTable {
public:
    /// Throws if the request has been cancelled, since nobody would release the handle then.
    wire::HandleId keep(std::uint32_t number, wire::Handle handle, const std::stop_token& stop)
    {
        const std::scoped_lock lock(m_mutex);
        throwIfStopped(stop);
        const wire::HandleId id{number, ++m_lastSerial};
        m_handles.emplace(id, std::move(handle));
        return id;
    }

    wire::Handle find(wire::HandleId id)
    {
        const std::scoped_lock lock(m_mutex);
        const auto found = m_handles.find(id);
        wire::require(found != m_handles.end(), "handle");
        return found->second;
    }

    /// From `first` to `last`, both included.
    void release(wire::HandleId first, wire::HandleId last)
    {
        const std::scoped_lock lock(m_mutex);
        m_handles.erase(m_handles.lower_bound(first), m_handles.upper_bound(last));
    }

private:
    std::mutex m_mutex;
    std::map<wire::HandleId, wire::Handle> m_handles;
    std::uint32_t m_lastSerial = 0;
};

struct Task {
    std::uint32_t number = 0;
    wire::AskedRequest asked;
    Progress progress;
    Mailbox mailbox;
    /// Keeps the reports in order, and before the answer.
    std::mutex reporting;
    std::uint32_t reportedSteps = 0;
    std::atomic<bool> isDone = false;
    std::jthread thread;
};

class Server {
public:
    Server(Engine& engine, wire::Link link)
        : m_engine(engine), m_channel(std::move(link)), m_reporter(std::bind_front(&Server::keepReporting, this))
    {
    }

    ~Server()
    {
        // Each would otherwise be stopped only once the one before it has ended.
        const std::scoped_lock lock(m_mutex);
        for (const auto& [number, task] : m_tasks)
            task->thread.request_stop();
    }

    void run(const std::stop_token& stop)
    {
        while (const std::optional<wire::Message> message = m_channel.receive(stop)) {
            if (message->kind == Kind::Request) {
                start(*message);
            } else if (message->kind == Kind::Cancel) {
                cancel(message->number);
            } else {
                wire::require(message->kind == Kind::Release, "kind");
                const wire::HandleId id = wire::decodeRelease(message->body);
                m_handles.release(id, id);
            }
        }
    }

private:
    void start(const wire::Message& message)
    try {
        auto task = std::make_unique<Task>();
        task->number = message.number;
        task->asked = wire::decodeRequest(message.body, std::bind_front(&HandleTable::find, &m_handles));
        const std::scoped_lock lock(m_mutex);
        dropFinishedTasks();
        wire::require(!m_tasks.contains(message.number), "number");
        if (m_tasks.size() >= wire::limits::requestsAtOnce)
            throw Error("the engine has too many requests at once");
        task->thread = std::jthread(std::bind_front(&Server::work, this, std::ref(*task)));
        m_tasks.emplace(message.number, std::move(task));
    } catch (const std::exception&) {
        m_channel.send({Kind::Failure, message.number, wire::encodeFailure(currentError())});
    }

    void cancel(std::uint32_t number)
    {
        const std::scoped_lock lock(m_mutex);
        if (const auto found = m_tasks.find(number); found != m_tasks.end())
            found->second->thread.request_stop();
        m_handles.release({number, 0}, {number, UINT32_MAX});
        m_channel.send({Kind::Cancel, number});
    }

    void work(Task& task, const std::stop_token& stop)
    {
        const requests::Request& request = task.asked.request;
        try {
            std::any answer;
            const Call call{stop, task.progress, task.asked.priority, &task.mailbox};
            runWithPriority(call.priority, [&] { answer = m_engine.answer(request, call); });
            const auto keep = [&](wire::Handle handle) { return m_handles.keep(task.number, std::move(handle), stop); };
            finish(task, {Kind::Answer, task.number, wire::encodeAnswer(answer, request, keep)}, stop);
        } catch (const std::exception&) {
            finish(task, {Kind::Failure, task.number, wire::encodeFailure(currentError())}, stop);
        }
        task.isDone = true;
    }

    void finish(Task& task, wire::Message last, const std::stop_token& stop)
    {
        if (stop.stop_requested())
            return;
        const std::scoped_lock lock(task.reporting);
        sendNews(task);
        m_channel.send(std::move(last));
    }

    void sendNews(Task& task)
    {
        if (const News news = task.mailbox.collect(); !news.isEmpty())
            m_channel.send({Kind::News, task.number, wire::encodeNews(news, task.asked.request)});
    }

    void report(Task& task)
    {
        const std::unique_lock lock(task.reporting, std::try_to_lock);
        if (!lock || task.thread.get_stop_token().stop_requested())
            return;
        sendNews(task);
        const auto steps = static_cast<std::uint32_t>(task.progress.fraction() * wire::progressSteps);
        if (std::exchange(task.reportedSteps, steps) != steps)
            m_channel.send({Kind::Progress, task.number, wire::encodeProgress(steps)});
    }

    void keepReporting(const std::stop_token& stop)
    {
        while (sleepUnlessStopped(stop, std::chrono::milliseconds(50))) {
            const std::scoped_lock lock(m_mutex);
            dropFinishedTasks();
            for (const auto& [number, task] : m_tasks)
                report(*task);
        }
    }

    void dropFinishedTasks()
    {
        std::erase_if(m_tasks, [](const auto& entry) { return entry.second->isDone.load(); });
    }

    Engine& m_engine;
    wire::Channel m_channel;
    HandleTable m_handles;
    std::mutex m_mutex;
    std::map<std::uint32_t, std::unique_ptr<Task>> m_tasks;
    std::jthread m_reporter;
};

} // namespace

void serve(Engine& engine, wire::Link link, const std::stop_token& stop)
try {
    link.out.write(wire::greetingOf(wire::Role::Engine), stop);
    std::string skipped;
    wire::readGreeting(link, wire::Role::Window, skipped, stop);
    Server(engine, std::move(link)).run(stop);
} catch (const Cancelled&) {
    return;
} catch (const wire::NoGreeting&) {
    throw Error("no window greeted on standard input; serve is started by the window, and not by hand");
}

} // namespace tl
