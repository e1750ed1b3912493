#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace tl {

/// False as soon as `stop` is requested.
inline bool sleepUnlessStopped(const std::stop_token& stop, std::chrono::milliseconds duration)
{
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    return !sleeper.wait_for(lock, stop, duration, [&] { return stop.stop_requested(); });
}

} // namespace tl
