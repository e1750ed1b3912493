#pragma once

#include "model/reduce/chunk_reducer.h"
#include "model/reduce/device_choice.h"
#include "model/reduce/device_keeper.h"
#include "model/reduce/self_test.h"
#include "model/reduce/sharing_costs.h"

#include <atomic>
#include <map>

namespace tl {

/// Only tests and benchmarks change these.
struct SharingPolicy {
    std::size_t chunkBytes = defaultChunkBytes;
    /// What the GPU must be expected to save. A start may take seconds, and the process then takes longer to end.
    double secondsWorthAStart = 2;
    std::chrono::milliseconds longestIdle{5000};
    /// If not, a chunk goes to the device whenever a slot is free.
    bool weighsCosts = true;
    bool testsKernels = true;
};

/// Shares the chunks of each reduction between the CPU and a GPU.
///
/// Under `Auto` no thread waits for a start or a slot: it reduces the chunk itself. After a failure the CPU does again
/// what the GPU had taken. Under `Cuda` the GPU takes all that it can, and a failure is final.
class DeviceRouter final : public ChunkReducer {
public:
    /// May be called from any thread.
    using Warn = std::function<void(const std::string&)>;

    DeviceRouter(DeviceChoice choice, const DeviceStarter& starter, const Warn& warn, SharingPolicy policy = {});

    /// Under `Cuda`, starts the GPU now rather than on first use, and throws if there is none. Otherwise does nothing.
    void startIfChosen(const std::stop_token& stop = {});
    bool isStarting() const { return m_keeper.isStarting(); }
    /// Whether a GPU was chosen, or has done any of the work.
    bool usesGpu() const;

    std::string name() const override;
    Hint expectBytes(std::uint64_t bytes) override;
    Hint expectHistogram(const ElementStream& elements) override;

private:
    class Share;
    struct Kept {
        std::shared_ptr<Device> device;
        std::unique_ptr<KeptChunks> chunks;
    };

    void reduceChunks(const Pass& pass, const std::stop_token& stop) override;
    void reduceOnDevice(const Pass& pass, const std::stop_token& stop);
    void reduceOnBoth(const Pass& pass, const std::stop_token& stop);
    void reduceOnCpu(const Pass& pass, std::uint64_t chunk, bool isSecondRead);
    std::unique_ptr<DevicePass> beginShare(const std::shared_ptr<Device>& device, const Pass& pass,
                                           const std::stop_token& stop);
    bool isReadTwice(const ElementStream& elements);

    DeviceChoice::Kind m_kind;
    SharingPolicy m_policy;
    SelfTest m_selfTest;
    SharingCosts m_costs;
    std::atomic<bool> m_gpuHasWorked = false;
    /// Once this is set, nothing more is timed.
    std::atomic<bool> m_hasGivenUp = false;
    std::mutex m_keptMutex;
    std::map<const ElementStream*, Kept> m_kept;
    DeviceKeeper m_keeper;
};

} // namespace tl
