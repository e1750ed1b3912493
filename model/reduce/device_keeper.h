#pragma once

#include "model/reduce/device.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace tl {

/// Starts a device on a thread of its own, and releases it once it is idle, since it may belong to a training job.
/// A device that has failed is never started again.
class DeviceKeeper {
public:
    using Start = std::function<std::unique_ptr<Device>()>;
    /// Hears of the first failure, from any thread.
    using Failed = std::function<void(const DeviceError&)>;

    DeviceKeeper(Start start, std::chrono::milliseconds longestIdle, Failed failed);

    /// Returns at once.
    void startInBackground();
    /// Null unless it is running. It is not idle while someone holds it.
    std::shared_ptr<Device> running();
    /// Starts it and waits for that. Throws if it has failed, now or before.
    std::shared_ptr<Device> started(const std::stop_token& stop);
    void giveUp(const DeviceError& error);

    bool isStarting() const;
    /// Empty until it has started once.
    std::string lastName() const;

private:
    void keep(const std::stop_token& stop);
    void waitUntilIdle(std::unique_lock<std::mutex>& lock, const std::stop_token& stop);

    Start m_start;
    std::chrono::milliseconds m_longestIdle;
    Failed m_failed;
    mutable std::mutex m_mutex;
    std::condition_variable_any m_changed;
    bool m_isWanted = false;
    bool m_wasUsed = false;
    std::optional<std::string> m_failure;
    std::string m_name;
    std::shared_ptr<Device> m_device;
    std::jthread m_thread;
};

} // namespace tl
