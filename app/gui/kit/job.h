#pragma once

#include "model/core/error.h"
#include "model/runtime/progress.h"
#include "model/runtime/scheduler.h"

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

    /// `work(stop, progress)` runs on another thread and must hold its own share of all that it uses. Then
    /// `done(its result)` or `failed` runs on the GUI thread.
    template <class Work, class Done>
    void start(Work work, Done done, Failed failed)
    {
        launch([work = std::move(work), done = std::move(done)](const std::stop_token& stop, Progress& progress)
                   -> Handler { return [done, result = work(stop, progress)]() mutable { done(std::move(result)); }; },
               std::move(failed));
    }

    void cancel();
    bool isRunning() const { return m_state != nullptr; }
    double progress() const;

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

    void launch(std::function<Handler(const std::stop_token&, Progress&)> work, Failed failed);

    Priority m_priority;
    std::shared_ptr<State> m_state;
};

} // namespace tl
