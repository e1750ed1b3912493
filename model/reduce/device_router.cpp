#include "model/reduce/device_router.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"

namespace tl {
namespace {

/// One core cannot read as fast as a GPU takes data in, so each read is shared out.
class ParallelReads final : public ElementStream {
public:
    ParallelReads(const ElementStream& inner, std::stop_token stop) : m_inner(inner), m_stop(std::move(stop)) {}

    DType dtype() const override { return m_inner.dtype(); }
    std::uint64_t size() const override { return m_inner.size(); }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        const std::size_t width = elementBytes(dtype());
        const std::size_t step = (std::size_t{1} << 20) / width;
        parallelFor(divideRoundingUp(count, step), m_stop, [&](std::uint64_t part) {
            const std::size_t skipped = part * step;
            m_inner.read(first + skipped, std::min(step, count - skipped),
                         static_cast<std::byte*>(out) + skipped * width);
        });
    }

private:
    const ElementStream& m_inner;
    std::stop_token m_stop;
};

} // namespace

DeviceChoice DeviceRouter::settled(DeviceChoice choice, unsigned threads)
{
    return choice == DeviceChoice::Auto && threads > mostThreadsForGpu ? DeviceChoice::Cpu : choice;
}

DeviceRouter::DeviceRouter(DeviceChoice choice, Starter starter, Warn warn, std::uint64_t bytesBeforeStart)
    : m_choice(choice), m_starter(std::move(starter)), m_warn(std::move(warn)), m_bytesBeforeStart(bytesBeforeStart)
{
}

void DeviceRouter::start()
{
    const std::scoped_lock lock(m_starting);
    if (m_choice != DeviceChoice::Cpu && !std::exchange(m_tried, true)) {
        try {
            m_gpu = m_starter(m_cpu);
            m_gpuReady = true;
        } catch (const DeviceError& error) {
            m_startFailure = error.what();
            if (m_choice == DeviceChoice::Auto && dynamic_cast<const NoDevice*>(&error) == nullptr)
                m_warn(m_startFailure + "; using the CPU");
        }
    }
    if (m_choice == DeviceChoice::Cuda && !m_gpu)
        throw DeviceError(m_startFailure);
}

template <class Reduce>
auto DeviceRouter::route(const ElementStream& elements, const std::stop_token& stop, Reduce reduce)
{
    const std::uint64_t bytes = elements.size() * elementBytes(elements.dtype());
    if (m_choice == DeviceChoice::Cuda ||
        (bytes >= largeBytes && (m_gpuReady || m_largeBytesSeen.fetch_add(bytes) >= m_bytesBeforeStart))) {
        start();
        try {
            if (m_gpuReady)
                return reduce(*m_gpu, ParallelReads(elements, stop));
        } catch (const DeviceError& error) {
            if (m_choice == DeviceChoice::Cuda)
                throw;
            if (m_gpuReady.exchange(false))
                m_warn(std::string(error.what()) + "; continuing on the CPU");
        }
    }
    return reduce(m_cpu, elements);
}

std::string DeviceRouter::name() const
{
    return m_gpuReady ? m_gpu->name() : m_cpu.name();
}

Census DeviceRouter::census(const ElementStream& elements, const std::stop_token& stop)
{
    return route(elements, stop,
                 [&](Reducer& reducer, const ElementStream& input) { return reducer.census(input, stop); });
}

Moments DeviceRouter::moments(const ElementStream& elements, const std::stop_token& stop)
{
    return route(elements, stop,
                 [&](Reducer& reducer, const ElementStream& input) { return reducer.moments(input, stop); });
}

BinCounts DeviceRouter::histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop)
{
    return route(elements, stop,
                 [&](Reducer& reducer, const ElementStream& input) { return reducer.histogram(input, bins, stop); });
}

PairTotals DeviceRouter::differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                                     const std::stop_token& stop)
{
    // Short rows give the host as much to add up as the elements themselves would.
    constexpr std::uint64_t shortestRowForGpu = 64;
    if (!comparesEverywhere(a.dtype()) || !comparesEverywhere(b.dtype()) ||
        (m_choice != DeviceChoice::Cuda && rowLength < shortestRowForGpu))
        return m_cpu.differences(a, b, rowLength, stop);
    return route(a, stop, [&](Reducer& reducer, const ElementStream& input) {
        return &input == &a ? reducer.differences(a, b, rowLength, stop)
                            : reducer.differences(input, ParallelReads(b, stop), rowLength, stop);
    });
}

} // namespace tl
