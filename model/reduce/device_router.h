#pragma once

#include "model/reduce/cpu_reducer.h"

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

namespace tl {

enum class DeviceChoice : std::uint8_t { Auto, Cpu, Cuda };

inline constexpr std::array<std::string_view, 3> deviceChoiceNames{"auto", "cpu", "cuda"};

/// Sends each reduction to the GPU or the CPU. Under `Auto`, large tensors go to the GPU, and after its first
/// failure everything is done, or redone, on the CPU. Under `Cuda`, all go to the GPU and a failure is final.
class DeviceRouter final : public Reducer {
public:
    /// Starts the GPU and tests it against the given reducer, or throws `DeviceError`.
    using Starter = std::function<std::unique_ptr<Reducer>(Reducer& reference)>;
    /// May be called from any thread.
    using Warn = std::function<void(const std::string&)>;

    /// Below this, the trip to the GPU costs more than it saves.
    static constexpr std::uint64_t largeBytes = 8 << 20;

    /// With more threads than this, the CPU reduces faster than they can feed a GPU. docs/performance.md has the
    /// figures.
    static constexpr unsigned mostThreadsForGpu = 4;
    /// Work that ends before this much gains less from a GPU than starting one costs.
    static constexpr std::uint64_t bytesWorthAStart = std::uint64_t{4} << 30;

    /// What `Auto` comes to with this many threads. Any other choice stands.
    static DeviceChoice settled(DeviceChoice choice, unsigned threads);

    /// Under `Auto`, the first `bytesBeforeStart` of large tensors stay on the CPU, unless `start` is called.
    DeviceRouter(DeviceChoice choice, Starter starter, Warn warn, std::uint64_t bytesBeforeStart = 0);

    /// Starts the GPU now rather than on first use. Slow, and throws under `Cuda` if there is none.
    void start();
    bool usesGpu() const { return m_gpuReady; }

    std::string name() const override;
    Census census(const ElementStream& elements, const std::stop_token& stop) override;
    Moments moments(const ElementStream& elements, const std::stop_token& stop) override;
    BinCounts histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop) override;
    PairTotals differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                           const std::stop_token& stop) override;

private:
    template <class Reduce>
    auto route(const ElementStream& elements, const std::stop_token& stop, Reduce reduce);

    DeviceChoice m_choice;
    Starter m_starter;
    Warn m_warn;
    std::uint64_t m_bytesBeforeStart;
    std::atomic<std::uint64_t> m_largeBytesSeen = 0;
    CpuReducer m_cpu;
    std::mutex m_starting;
    bool m_tried = false;
    std::string m_startFailure;
    std::unique_ptr<Reducer> m_gpu;
    std::atomic<bool> m_gpuReady = false;
};

} // namespace tl
