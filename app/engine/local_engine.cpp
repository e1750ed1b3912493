#include "app/engine/local_engine.h"

#include "app/engine/handlers.h"
#include "app/engine/mirror.h"

namespace tl {

LocalEngine::LocalEngine() : LocalEngine({DeviceChoice::Kind::Cpu}, nullptr) {}

LocalEngine::LocalEngine(DeviceChoice choice, const DeviceStarter& startGpu)
    : m_device(choice, startGpu, std::bind_front(&LocalEngine::warnOfDevice, this))
{
}

std::any LocalEngine::answer(const requests::Request& request, const Call& call)
try {
    const StopScope stopScope(call.stop);
    const auto handleOne = [&]<class Request>(const Request& asked) -> std::any {
        if constexpr (std::is_same_v<Request, requests::ReadStatus>)
            return readStatus(asked, call.stop);
        else
            return typename Request::Answer(handle(asked, Work{call, m_device}));
    };
    return std::visit(handleOne, request);
} catch (const MirrorCutOff& loss) {
    throw EngineLost(loss.what());
}

EngineStatus LocalEngine::readStatus(const requests::ReadStatus& request, const std::stop_token& stop)
{
    if (request.startsDevice)
        m_device.startIfChosen(stop);
    const std::uint64_t stamp = stampOf(request.watchedPaths, stop);
    const std::scoped_lock lock(m_mutex);
    return {m_device.name(), m_deviceWarnings, stamp};
}

void LocalEngine::warnOfDevice(const std::string& text)
{
    const std::scoped_lock lock(m_mutex);
    m_deviceWarnings.push_back(text);
}

} // namespace tl
