#pragma once

#include "model/engine/engine.h"
#include "model/reduce/device_router.h"

namespace tl {

/// The engine that does the work itself, on this machine and in this process.
class LocalEngine final : public Engine {
public:
    /// It computes on the CPU alone.
    LocalEngine();
    LocalEngine(DeviceChoice choice, const DeviceStarter& startGpu);

    std::any answer(const requests::Request& request, const Call& call) override;

private:
    EngineStatus readStatus(const requests::ReadStatus& request, const std::stop_token& stop);
    void warnOfDevice(const std::string& text);

    std::mutex m_mutex;
    std::vector<std::string> m_deviceWarnings;
    DeviceRouter m_device;
};

} // namespace tl
