#pragma once

#include "gpu/cuda_backend.h"
#include "model/reduce/device_router.h"

#include "model/tensor/vector_stream.h"

#include <random>
#include <utility>

namespace tl::test {

/// Notes which chunks the CUDA back end takes, and can have it refuse some at random.
class DeviceWatch {
public:
    explicit DeviceWatch(double shareRefused = 0, unsigned seed = 0) : m_refuses(shareRefused), m_random(seed) {}

    DeviceStarter starter()
    {
        return [this](std::optional<int> card, std::size_t chunkBytes) {
            return std::make_unique<Watched>(*this, gpu::startCudaDevice(card, chunkBytes));
        };
    }

    /// Since the last call, in ascending order. The self-test's chunks are left out.
    std::vector<std::uint64_t> chunksTaken()
    {
        const std::scoped_lock lock(m_mutex);
        std::ranges::sort(m_taken);
        return std::exchange(m_taken, {});
    }

private:
    struct WatchedPass final : DevicePass {
        WatchedPass(DeviceWatch& owner, std::unique_ptr<DevicePass> real) : watch(owner), inner(std::move(real)) {}

        bool holds(std::uint64_t chunk) const override { return inner->holds(chunk); }
        bool wouldKeep() const override { return inner->wouldKeep(); }
        void take(std::uint64_t chunk, const std::stop_token& stop) override { inner->take(chunk, stop); }
        void finish(const std::stop_token& stop) override { inner->finish(stop); }
        std::vector<std::uint64_t> close() override { return inner->close(); }

        bool tryToTake(std::uint64_t chunk) override
        {
            const std::scoped_lock lock(watch.m_mutex);
            if (watch.m_refuses(watch.m_random) || !inner->tryToTake(chunk))
                return false;
            watch.m_taken.push_back(chunk);
            return true;
        }

        DeviceWatch& watch;
        std::unique_ptr<DevicePass> inner;
    };

    struct Watched final : Device {
        Watched(DeviceWatch& owner, std::unique_ptr<Device> real) : watch(owner), inner(std::move(real)) {}

        std::string name() const override { return inner->name(); }
        std::unique_ptr<KeptChunks> makeKeptChunks() override { return inner->makeKeptChunks(); }

        std::unique_ptr<DevicePass> begin(const Pass& pass, Priority priority, KeptChunks* kept) override
        {
            return std::make_unique<WatchedPass>(watch, inner->begin(pass, priority, kept));
        }

        DeviceWatch& watch;
        std::unique_ptr<Device> inner;
    };

    std::mutex m_mutex;
    std::bernoulli_distribution m_refuses;
    std::mt19937 m_random;
    std::vector<std::uint64_t> m_taken;
};

/// Any work starts the device, which then gets every chunk that it has a slot for.
inline SharingPolicy eagerPolicy(std::size_t chunkBytes)
{
    return {
        .chunkBytes = chunkBytes, .secondsWorthAStart = 0, .longestIdle = std::chrono::hours(1), .weighsCosts = false};
}

/// For a router with that policy. The device has done nothing yet afterwards.
inline void startDeviceOf(DeviceRouter& router, std::size_t chunkBytes)
{
    router.startIfChosen();
    if (!router.usesGpu())
        router.census(VectorStream(DType::U8, std::vector<std::uint8_t>(chunkBytes)), {});
    while (router.isStarting())
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

} // namespace tl::test
