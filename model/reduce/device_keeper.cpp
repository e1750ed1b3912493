#include "model/reduce/device_keeper.h"

#include <utility>

namespace tl {

DeviceKeeper::DeviceKeeper(Start start, std::chrono::milliseconds longestIdle, Failed failed)
    : m_start(std::move(start)), m_longestIdle(longestIdle), m_failed(std::move(failed))
{
}

void DeviceKeeper::startInBackground()
{
    const std::scoped_lock lock(m_mutex);
    if (m_device || m_failure || std::exchange(m_isWanted, true))
        return;
    if (!m_thread.joinable())
        m_thread = std::jthread([this](const std::stop_token& stop) { keep(stop); });
    m_changed.notify_all();
}

std::shared_ptr<Device> DeviceKeeper::running()
{
    const std::scoped_lock lock(m_mutex);
    m_wasUsed = true;
    return m_failure ? nullptr : m_device;
}

std::shared_ptr<Device> DeviceKeeper::started(const std::stop_token& stop)
{
    for (;;) {
        if (std::shared_ptr<Device> device = running())
            return device;
        startInBackground();
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, stop, [this] { return !m_isWanted; });
        throwIfStopped(stop);
        if (m_failure)
            throw DeviceError(*m_failure);
    }
}

void DeviceKeeper::giveUp(const DeviceError& error)
{
    std::unique_lock lock(m_mutex);
    if (m_failure)
        return;
    m_failure = error.what();
    lock.unlock(); // The listener may take a lock whose holder is asking for the name.
    m_failed(error);
}

bool DeviceKeeper::isStarting() const
{
    const std::scoped_lock lock(m_mutex);
    return m_isWanted;
}

std::string DeviceKeeper::lastName() const
{
    const std::scoped_lock lock(m_mutex);
    return m_name;
}

void DeviceKeeper::keep(const std::stop_token& stop)
{
    std::unique_lock lock(m_mutex);
    while (m_changed.wait(lock, stop, [this] { return m_isWanted; }) && !stop.stop_requested()) {
        lock.unlock();
        std::shared_ptr<Device> device;
        try {
            device = m_start();
        } catch (const DeviceError& error) {
            giveUp(error);
        } catch (const std::exception&) {
            giveUp(DeviceError("the GPU could not be started: " + currentError().cause()));
        }
        lock.lock();
        m_device = std::move(device);
        m_isWanted = false;
        m_changed.notify_all();
        if (!m_device)
            return;
        m_name = m_device->name();

        waitUntilIdle(lock, stop);
        device = std::exchange(m_device, nullptr);
        lock.unlock();
        device.reset();
        lock.lock();
    }
}

void DeviceKeeper::waitUntilIdle(std::unique_lock<std::mutex>& lock, const std::stop_token& stop)
{
    do {
        m_wasUsed = m_device.use_count() > 1;
        m_changed.wait_for(lock, stop, m_longestIdle, [] { return false; });
    } while (!stop.stop_requested() && ((m_wasUsed && !m_failure) || m_device.use_count() > 1));
}

} // namespace tl
