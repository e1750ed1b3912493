#include "model/reduce/device_router.h"

#include "model/reduce/cpu_reducer.h"
#include "model/reduce/pieces.h"

namespace tl {
namespace {

using Clock = std::chrono::steady_clock;

double secondsOf(Clock::duration duration)
{
    return std::chrono::duration<double>(duration).count();
}

void redoOnCpu(const Pass& pass, const std::vector<std::uint64_t>& chunks, const std::stop_token& stop)
{
    parallelReads(chunks.size(), stop, [&](std::uint64_t i) { pass.reduceOnCpu(chunks[i]); });
}

} // namespace

/// The device's part in one pass under `Auto`. The device may join at any chunk, and may fail at any.
class DeviceRouter::Share {
public:
    Share(DeviceRouter& router, const Pass& pass, const std::stop_token& stop)
        : m_router(router), m_pass(pass), m_stop(stop)
    {
    }

    bool tryToSend(std::uint64_t chunk)
    try {
        DevicePass* share = joined();
        if (share == nullptr)
            return false;
        const std::uint64_t bytes = m_pass.bytesOf(m_pass.chunks.at(chunk).count);
        if (share->holds(chunk)) {
            m_router.m_costs.noteOtherWork(bytes, 0);
            return share->tryToTake(chunk);
        }
        if (m_router.m_policy.weighsCosts && !m_router.m_costs.favoursSending(m_pass, share->wouldKeep()))
            return false;
        const Clock::time_point start = Clock::now();
        if (!share->tryToTake(chunk))
            return false;
        m_router.m_costs.noteSent(m_pass, bytes, secondsOf(Clock::now() - start));
        m_hasSent = true;
        return true;
    } catch (const DeviceError& error) {
        m_router.m_keeper.giveUp(error);
        return false;
    }

    /// Gives the chunks that the CPU has to do again.
    std::vector<std::uint64_t> finish()
    {
        if (!m_share)
            return {};
        try {
            const WaitingScope waiting;
            m_share->finish(m_stop);
            if (m_hasSent)
                m_router.m_gpuHasWorked = true;
        } catch (const DeviceError& error) {
            m_router.m_keeper.giveUp(error);
        }
        return m_share->close();
    }

private:
    /// Null while the device is not running, or another thread is having it join.
    DevicePass* joined()
    {
        if (m_hasJoined)
            return m_share.get();
        const std::unique_lock lock(m_joining, std::try_to_lock);
        if (!lock)
            return nullptr;
        if (!m_device)
            m_device = m_router.m_keeper.running();
        if (m_device && !m_share) {
            m_share = m_router.beginShare(m_device, m_pass, m_stop);
            m_hasJoined = true;
        }
        return m_share.get();
    }

    DeviceRouter& m_router;
    const Pass& m_pass;
    const std::stop_token& m_stop;

    std::mutex m_joining;
    std::atomic<bool> m_hasJoined = false;
    std::atomic<bool> m_hasSent = false;
    std::shared_ptr<Device> m_device;
    std::unique_ptr<DevicePass> m_share;
};

DeviceRouter::DeviceRouter(DeviceChoice choice, const DeviceStarter& starter, const Warn& warn, SharingPolicy policy)
    : ChunkReducer(policy.chunkBytes),
      m_kind(choice.kind),
      m_policy(policy),
      m_keeper(std::bind_front(starter, choice.card, policy.chunkBytes), policy.longestIdle,
               [this, warn](const DeviceError& error) {
                   m_hasGivenUp = true;
                   if (m_kind == DeviceChoice::Kind::Auto && dynamic_cast<const NoDevice*>(&error) == nullptr)
                       warn(std::string(error.what()) + "; continuing on the CPU");
               })
{
}

void DeviceRouter::startIfChosen(const std::stop_token& stop)
{
    if (m_kind == DeviceChoice::Kind::Cuda)
        m_keeper.started(stop);
}

bool DeviceRouter::usesGpu() const
{
    return m_kind == DeviceChoice::Kind::Cuda || m_gpuHasWorked;
}

std::string DeviceRouter::name() const
{
    const std::string gpu = m_keeper.lastName();
    if (gpu.empty() || !usesGpu())
        return CpuReducer().name();
    return m_kind == DeviceChoice::Kind::Cuda ? gpu : gpu + " and " + CpuReducer().name();
}

Hint DeviceRouter::expectBytes(std::uint64_t bytes)
{
    return m_costs.expect(bytes, Clock::now());
}

Hint DeviceRouter::expectHistogram(const ElementStream& elements)
{
    const std::scoped_lock lock(m_keptMutex);
    const auto entry = m_kept.try_emplace(&elements).first;
    return {nullptr, [this, entry](void*) {
                const std::scoped_lock dropping(m_keptMutex);
                m_kept.erase(entry);
            }};
}

bool DeviceRouter::isReadTwice(const ElementStream& elements)
{
    const std::scoped_lock lock(m_keptMutex);
    return m_kept.contains(&elements);
}

void DeviceRouter::reduceChunks(const Pass& pass, const std::stop_token& stop)
{
    const std::uint64_t bytes = pass.bytesOf(pass.a->size());
    const bool mayShare = m_kind == DeviceChoice::Kind::Auto && !m_hasGivenUp;
    if (m_kind == DeviceChoice::Kind::Cuda && pass.suitsDevice() && bytes != 0)
        return reduceOnDevice(pass, stop);
    // Less than a chunk is not worth the trip.
    if (mayShare && pass.suitsDevice() && bytes >= chunkBytes())
        return reduceOnBoth(pass, stop);
    const Clock::time_point start = Clock::now();
    parallelReads(pass.chunks.count(), stop, pass.reduceOnCpu);
    if (mayShare)
        m_costs.noteOtherWork(bytes, secondsOf(Clock::now() - start));
}

void DeviceRouter::reduceOnDevice(const Pass& pass, const std::stop_token& stop)
try {
    const std::shared_ptr<Device> device = m_keeper.started(stop);
    const std::unique_ptr<DevicePass> share = beginShare(device, pass, stop);
    parallelReads(pass.chunks.count(), stop, [&](std::uint64_t chunk) { share->take(chunk, stop); });
    {
        const WaitingScope waiting;
        share->finish(stop);
    }
    redoOnCpu(pass, share->close(), stop);
} catch (const DeviceError& error) {
    m_keeper.giveUp(error);
    throw;
}

void DeviceRouter::reduceOnBoth(const Pass& pass, const std::stop_token& stop)
{
    const Hint expected = expectBytes(pass.bytesOf(pass.a->size()));
    const bool isSecondRead = pass.kind == PassKind::Histogram && isReadTwice(*pass.a);
    Share share(*this, pass, stop);
    parallelReads(pass.chunks.count(), stop, [&](std::uint64_t chunk) {
        if (m_hasGivenUp || !share.tryToSend(chunk))
            reduceOnCpu(pass, chunk, isSecondRead);
    });
    redoOnCpu(pass, share.finish(), stop);
}

void DeviceRouter::reduceOnCpu(const Pass& pass, std::uint64_t chunk, bool isSecondRead)
{
    const Clock::time_point start = Clock::now();
    const Clock::duration readingBefore = timeSpentReading();
    pass.reduceOnCpu(chunk);
    // A GPU would have kept the chunk, and spared this read too.
    const double reading = isSecondRead ? 0 : secondsOf(timeSpentReading() - readingBefore);
    m_costs.noteReduced(pass, pass.bytesOf(pass.chunks.at(chunk).count), secondsOf(Clock::now() - start), reading);
    if (m_costs.secondsToSave(Clock::now()) >= m_policy.secondsWorthAStart)
        m_keeper.startInBackground();
}

std::unique_ptr<DevicePass> DeviceRouter::beginShare(const std::shared_ptr<Device>& device, const Pass& pass,
                                                     const std::stop_token& stop)
{
    if (m_policy.testsKernels)
        m_selfTest.require(*device, pass, chunkBytes(), stop);
    KeptChunks* kept = nullptr;
    {
        const std::scoped_lock lock(m_keptMutex);
        if (const auto entry = m_kept.find(pass.a); entry != m_kept.end()) {
            if (!entry->second.device)
                entry->second = {device, device->makeKeptChunks()};
            kept = entry->second.chunks.get();
        }
    }
    return device->begin(pass, currentPriority(), kept);
}

} // namespace tl
