#pragma once

#include "model/engine/engine.h"

#include <cassert>
#include <memory>

namespace tl {

/// A place for one piece of work off the GUI thread. Starting another, cancelling or destroying the job stops the
/// earlier work and drops its result, so the handlers may use whatever owns the job. Used from the GUI thread.
class Job {
public:
    using Failed = std::function<void(const Error&)>;

    explicit Job(Priority priority = Priority::Foreground) : m_priority(priority) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() { cancel(); }

    /// `work(call)` runs on another thread and must hold its own share of all that it uses. Then `done(its result)` or
    /// `failed` runs on the GUI thread.
    template <class Work, class Done>
    void start(Work work, Done done, Failed failed)
    {
        const auto run = [work = std::move(work), done = std::move(done)](const Call& call) -> Handler {
            return [done, result = work(call)]() mutable { done(std::move(result)); };
        };
        launch(run, std::move(failed));
    }

    /// The work is one request.
    template <class Request, class Done>
    void ask(EnginePtr engine, Request request, Done done, Failed failed)
    {
        assert(engine != nullptr);
        start([engine = std::move(engine),
               request = std::move(request)](const Call& call) { return engine->ask(request, call); },
              std::move(done), std::move(failed));
    }

    /// What the work that was started last has found since the last call, even if it has ended.
    News collectNews() { return m_mailbox->collect(); }
    void cancel();
    bool isRunning() const { return m_state != nullptr; }
    double progress() const;
    std::string remark() const { return m_state ? m_state->progress.remark() : std::string(); }

    /// Whether any job still has work or a result under way.
    static bool anyPending();
    /// Blocks until the threads of cancelled jobs have ended. For the end of the program.
    static void waitForThreads();

private:
    using Handler = std::function<void()>;
    struct State {
        std::stop_source stop;
        Progress progress;
    };

    void launch(std::function<Handler(const Call&)> work, Failed failed);

    Priority m_priority;
    std::shared_ptr<State> m_state;
    std::shared_ptr<Mailbox> m_mailbox = std::make_shared<Mailbox>();
};

} // namespace tl
