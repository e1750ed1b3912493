#pragma once

#include "model/engine/requests.h"
#include "model/runtime/progress.h"
#include "model/runtime/scheduler.h"

#include <any>
#include <mutex>

namespace tl {

/// Holds the news of a request until somebody collects it. Safe to use from several threads.
class Mailbox {
public:
    void post(News news);
    /// All that was posted since the last call.
    News collect();

private:
    std::mutex m_mutex;
    News m_waiting;
};

/// How a caller follows and stops one request.
struct Call {
    std::stop_token stop;
    Progress& progress;
    Priority priority = Priority::Foreground;
    /// Null if the caller wants no news.
    Mailbox* mailbox = nullptr;
};

/// The engine is in another process, and no longer answers. None of its handles can be used again.
class EngineLost : public Error {
public:
    using Error::Error;
};

inline bool isLoss(const Error& error)
{
    return dynamic_cast<const EngineLost*>(&error) != nullptr;
}

/// Reads files and computes on them, in this process or in another. The window does neither by itself.
class Engine {
public:
    virtual ~Engine() = default;

    /// Blocks until the answer is there, and throws `Error` or `Cancelled` if there is none. Any number of threads may
    /// ask at once.
    template <class Request>
    typename Request::Answer ask(Request request, const Call& call)
    {
        return std::any_cast<typename Request::Answer>(answer(std::move(request), call));
    }

    /// The same for a request of any kind. The result holds the request's `Answer`.
    virtual std::any answer(const requests::Request& request, const Call& call) = 0;
    /// False once every request ends in `EngineLost`.
    virtual bool isAlive() const { return true; }
};

using EnginePtr = std::shared_ptr<Engine>;

std::vector<std::size_t> indicesOf(const TensorList& tensors, const Checkpoint& file);

} // namespace tl
