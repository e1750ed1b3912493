#include "model/reduce/self_test.h"

#include "model/reduce/cpu_reducer.h"
#include "model/reduce/random_blocks.h"
#include "model/tensor/vector_stream.h"
#include "model/tensor/wide_types.h"

#include <limits>
#include <random>

namespace tl {
namespace {

/// Three rows. Neither is a multiple of any vector, block or run.
constexpr std::size_t sampleRowLength = 2333;
constexpr std::size_t sampleSize = 3 * sampleRowLength;

/// Leaves nothing to the CPU, so that a kernel cannot pass by giving up.
class DeviceAlone final : public ChunkReducer {
public:
    DeviceAlone(Device& device, std::size_t chunkBytes) : ChunkReducer(chunkBytes), m_device(device) {}

    std::string name() const override { return m_device.name(); }

private:
    void reduceChunks(const Pass& pass, const std::stop_token& stop) override
    {
        const std::unique_ptr<DevicePass> share = m_device.begin(pass, Priority::Foreground, nullptr);
        for (std::uint64_t chunk = 0; chunk < pass.chunks.count(); ++chunk)
            share->take(chunk, stop);
        share->finish(stop);
    }

    Device& m_device;
};

template <class T, class Make>
std::unique_ptr<ElementStream> sampleOf(DType dtype, unsigned seed, Make make)
{
    std::mt19937_64 random(seed);
    std::vector<T> elements(sampleSize);
    for (std::size_t i = 0; i < sampleSize; ++i)
        elements[i] = static_cast<T>(make(i, random()));
    return std::make_unique<VectorStream<T>>(dtype, std::move(elements));
}

/// Common patterns and rare ones, which a kernel counts in different places.
std::unique_ptr<ElementStream> patternSample(DType dtype)
{
    const auto make = [](std::size_t i, std::uint64_t noise) {
        return i % 3 == 0 ? noise >> 48 : (0x3C00 + (noise >> 56)) * (i % 7 != 0 ? 1 : 0);
    };
    return elementBytes(dtype) == 1 ? sampleOf<std::uint8_t>(dtype, 0, make) : sampleOf<std::uint16_t>(dtype, 0, make);
}

std::unique_ptr<ElementStream> wideSample(DType dtype)
{
    return visitWideType(dtype, [&]<class T>(T) {
        return sampleOf<T>(dtype, 0, [](std::size_t i, std::uint64_t noise) {
            if (i % 3000 < 2)
                return i % 2 == 0 ? std::numeric_limits<T>::quiet_NaN() : std::numeric_limits<T>::infinity();
            return static_cast<T>(static_cast<double>(noise >> 32) / 3e6);
        });
    });
}

std::unique_ptr<ElementStream> sideSample(DType dtype, unsigned seed)
{
    const auto make = [](std::size_t, std::uint64_t noise) { return (noise & 0x87FFFFFF) | 0x38000000; };
    if (dtype == DType::F32)
        return sampleOf<std::uint32_t>(dtype, seed, make);
    return sampleOf<std::uint16_t>(dtype, seed,
                                   [&](std::size_t i, std::uint64_t noise) { return make(i, noise) >> 16; });
}

bool agreeOnSample(Reducer& device, Reducer& cpu, const Pass& pass, const std::stop_token& stop)
{
    const DType dtype = pass.a->dtype();
    const auto agree = [&](auto reduce) { return reduce(device) == reduce(cpu); };
    switch (pass.kind) {
    case PassKind::Patterns:
        return agree([&](Reducer& reducer) { return reducer.census(*patternSample(dtype), stop); });
    case PassKind::Moments:
        return agree([&](Reducer& reducer) { return reducer.moments(*wideSample(dtype), stop); });
    case PassKind::Histogram:
        // Enough bins that some are counted outside a kernel's shared memory.
        return agree(
            [&](Reducer& reducer) { return reducer.histogram(*wideSample(dtype), Bins(100, 1300, 20'000), stop); });
    case PassKind::Differences:
        return agree([&](Reducer& reducer) {
            return reducer.differences(*sideSample(dtype, 1), *sideSample(pass.b->dtype(), 2), sampleRowLength, stop)
                .sums;
        });
    }
    return false;
}

std::string kernelOf(const Pass& pass)
{
    constexpr std::array kinds{"census of ", "mean or spread of ", "histogram of ", "difference of "};
    const std::string kernel = kinds[static_cast<std::size_t>(pass.kind)] + std::string(info(pass.a->dtype()).name);
    return pass.b == nullptr ? kernel : kernel + " and " + std::string(info(pass.b->dtype()).name);
}

} // namespace

void SelfTest::require(Device& device, const Pass& pass, std::size_t chunkBytes, const std::stop_token& stop)
{
    DeviceAlone alone(device, chunkBytes);
    CpuReducer cpu(chunkBytes);
    // Threads that meet a kernel at the same time each test it, so that none waits for another.
    const auto test = [&](const std::string& kernel, const auto& passes) {
        std::unique_lock lock(m_mutex);
        if (m_passed.contains(kernel))
            return;
        lock.unlock();
        if (!passes())
            throw DeviceError(device.name() + " failed its self-test: the " + kernel + " is wrong");
        lock.lock();
        m_passed.insert(kernel);
    };
    test(kernelOf(pass), [&] { return agreeOnSample(alone, cpu, pass, stop); });
    for (const ElementStream* side : {pass.a, pass.b}) {
        if (const std::optional<PackedBlocks> format = side != nullptr ? side->blocks() : std::nullopt) {
            test("decoding of block type " + std::to_string(format->type), [&] {
                const RandomBlocks sample(*format, sampleSize / format->values);
                return alone.moments(sample, stop) == cpu.moments(sample, stop);
            });
        }
    }
}

} // namespace tl
