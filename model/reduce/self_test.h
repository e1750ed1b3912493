#pragma once

#include "model/reduce/device.h"

#include <mutex>
#include <set>

namespace tl {

/// Holds each kernel against the CPU before its first use. Only the kernels that the work needs are loaded and tested.
class SelfTest {
public:
    /// Throws `DeviceError` if a kernel that the pass needs gives other bits than the CPU.
    void require(Device& device, const Pass& pass, std::size_t chunkBytes, const std::stop_token& stop);

private:
    std::mutex m_mutex;
    /// The kernels, as messages call them.
    std::set<std::string> m_passed;
};

} // namespace tl
