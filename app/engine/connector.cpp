#include "app/engine/connector.h"

#include "app/engine/launch.h"
#include "app/engine/local_engine.h"
#include "io/system/system.h"

namespace tl {

EnginePtr Connector::connect(const Connect& start, const Call& call)
{
    std::unique_lock lock(m_mutex);
    const bool hasToWait = m_isStarting;
    m_changed.wait(lock, call.stop, [this] { return !m_isStarting; });
    throwIfStopped(call.stop);
    if (m_engine && m_engine->isAlive())
        return m_engine;
    if (hasToWait && m_failure)
        std::rethrow_exception(m_failure);

    m_isStarting = true;
    lock.unlock();
    EnginePtr started;
    std::exception_ptr failure;
    try {
        started = start(call);
    } catch (...) {
        failure = std::current_exception();
    }
    lock.lock();
    m_isStarting = false;
    m_failure = call.stop.stop_requested() ? nullptr : failure;
    m_changed.notify_all();
    if (failure)
        std::rethrow_exception(failure);
    return m_engine = started;
}

EnginePtr Connector::current()
{
    const std::scoped_lock lock(m_mutex);
    return m_engine;
}

std::vector<std::string> EngineOptions::serveFlags() const
{
    std::vector<std::string> flags{"--device=" + device.text()};
    if (threads != 0)
        flags.push_back("--threads=" + std::to_string(threads));
    return flags;
}

EnginePtr startEngineHere(const EngineOptions& options, const Call& call)
{
    using Kind = DeviceChoice::Kind;
    const bool mayUseGpu =
        options.device.kind == Kind::Cuda || (options.device.kind == Kind::Auto && os::hasNvidiaDriver());
    if (!mayUseGpu && !options.prefersOwnProcess)
        return std::make_shared<LocalEngine>();
    Command command{{options.programFolder + "/tensorloupe-cli", "serve"}};
    std::ranges::copy(options.serveFlags(), std::back_inserter(command.words));
    try {
        return launchEngine(command, "this machine", call);
    } catch (const Error& error) {
        if (!mayUseGpu)
            throw;
        const auto refuse = [cause = error.cause()](std::optional<int>, std::size_t) -> std::unique_ptr<Device> {
            throw DeviceError(cause);
        };
        return std::make_shared<LocalEngine>(options.device, refuse);
    }
}

} // namespace tl
