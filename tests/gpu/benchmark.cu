// Prints the throughput of each reduction on the first CUDA device, beside the limits that it should approach.
#include "gpu/cuda_reducer.h"
#include "gpu/cuda_resources.h"
#include "gpu/kernels.h"

#include <cub/device/device_histogram.cuh>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <random>
#include <thread>

namespace {

using namespace tl;
using namespace tl::gpu;

constexpr std::size_t benchBytes = 256 << 20;
constexpr std::uint32_t floatCount = benchBytes / sizeof(float);
constexpr std::uint32_t halfCount = benchBytes / sizeof(std::uint16_t);
constexpr std::uint32_t binCount = 256;

template <class Work>
void onAllCores(std::size_t count, std::size_t mostThreads, Work work)
{
    const std::size_t parts = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, mostThreads);
    std::vector<std::jthread> threads;
    for (std::size_t part = 0; part < parts; ++part)
        threads.emplace_back(work, count * part / parts, count * (part + 1) / parts);
}

/// Reads from memory on several cores, as the programs read a cached file. Without `data`, it leaves the pipeline's
/// pinned buffers as they are, which times the pipeline from pinned memory alone.
class HostStream final : public ElementStream {
public:
    HostStream(DType dtype, const char* data) : m_dtype(dtype), m_data(data) {}

    DType dtype() const override { return m_dtype; }
    std::uint64_t size() const override { return benchBytes / elementBytes(m_dtype); }

    void read(std::uint64_t first, std::size_t count, void* out) const override
    {
        const std::size_t width = elementBytes(m_dtype);
        if (m_data != nullptr)
            onAllCores(count * width, 8, [&](std::size_t begin, std::size_t end) {
                std::memcpy(static_cast<char*>(out) + begin, m_data + first * width + begin, end - begin);
            });
    }

private:
    DType m_dtype;
    const char* m_data;
};

/// Gigabytes a second: the median of several runs after one to warm up.
template <class Work>
double rateOf(std::size_t bytes, Work work)
{
    std::array<double, 8> seconds{};
    for (double& taken : seconds) {
        const auto start = std::chrono::steady_clock::now();
        work();
        check(cudaDeviceSynchronize(), "finish the work");
        taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(seconds.begin() + 1, seconds.end());
    return static_cast<double>(bytes) / seconds[4] / 1e9;
}

struct Workload {
    Workload()
    {
        std::mt19937 random(0);
        std::normal_distribution<float> normal(0, 0.02F);
        std::generate_n(floats.host<float>(), floatCount, [&] { return normal(random); });
        for (std::uint32_t i = 0; i < halfCount; ++i)
            halves.host<std::uint16_t>()[i] =
                static_cast<std::uint16_t>(floats.host<std::uint32_t>()[i % floatCount] >> 16);
        std::ranges::copy(bins.edges(), edges.host<double>());
        floats.upload(benchBytes, nullptr);
        halves.upload(benchBytes, nullptr);
        edges.upload((binCount + 1) * sizeof(double), nullptr);
    }

    Bins bins{-0.1, 0.1, binCount};
    MirroredBuffer floats{benchBytes};
    MirroredBuffer halves{benchBytes};
    MirroredBuffer edges{(binCount + 1) * sizeof(double)};
    MirroredBuffer output{16 << 20};
};

void printPeers(const Workload& data)
{
    std::size_t scratchBytes = 0;
    const auto histogram = [&](void* scratch) {
        check(cub::DeviceHistogram::HistogramEven(scratch, scratchBytes, data.floats.device<float>(),
                                                  data.output.device<unsigned>(), static_cast<int>(binCount + 1), -0.1F,
                                                  0.1F, static_cast<int>(floatCount)),
              "run CUB");
    };
    histogram(nullptr);
    const MirroredBuffer scratch(scratchBytes + 1);
    std::printf("%-32s %8.1f\n", "cub::DeviceHistogram, F32", rateOf(benchBytes, [&] { histogram(scratch.device()); }));
    std::printf("%-32s %8.1f\n", "census on all CPU cores, BF16", rateOf(benchBytes, [&] {
                    onAllCores(halfCount, 1024, [&](std::size_t begin, std::size_t end) {
                        std::vector<std::uint32_t> counters(1 << 16);
                        for (std::size_t i = begin; i < end; ++i)
                            ++counters[data.halves.host<std::uint16_t>()[i]];
                        if (*std::ranges::max_element(counters) == 0)
                            std::abort();
                    });
                }));
}

void runBenchmark()
{
    CudaReducer reducer;
    const Workload data;
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, 0), "describe the device");
    const auto blocks = static_cast<unsigned>(2 * device.multiProcessorCount);
    const double copyRate = rateOf(benchBytes, [&] { data.floats.upload(benchBytes, nullptr); });
    std::printf("%s, in GB/s\n%-32s %8.1f\n", reducer.name().c_str(), "copy from pinned memory", copyRate);
    printPeers(data);
    std::printf("\n%-20s %8s %12s %12s %10s\n", "", "kernel", "from memory", "from pinned", "of copy");

    const auto row = [&](const char* name, DType dtype, std::size_t sides, auto kernel, auto reduce) {
        const MirroredBuffer& input = dtype == DType::F32 ? data.floats : data.halves;
        const DeviceChunk chunk{
            dtype, input.device(),      dtype == DType::F32 ? floatCount : halfCount, blocks, nullptr, 0,
            dtype, data.floats.device()};
        const double kernelRate = rateOf(sides * benchBytes, [&] { kernel(chunk); });
        const double fromMemory = rateOf(sides * benchBytes, [&] { reduce(HostStream(dtype, input.host<char>())); });
        const double fromPinned = rateOf(sides * benchBytes, [&] { reduce(HostStream(dtype, nullptr)); });
        std::printf("%-20s %8.1f %12.1f %12.1f %9.0f%%\n", name, kernelRate, fromMemory, fromPinned,
                    100 * fromPinned / copyRate);
    };
    auto* counters = data.output.device<std::uint32_t>();
    BinLookup lookup = data.bins.lookup();
    lookup.edges = data.edges.device<double>();
    row(
        "census, BF16", DType::BF16, 1, [&](const DeviceChunk& chunk) { queueCensus(chunk, 0x2800, counters); },
        [&](const HostStream& stream) { reducer.census(stream, {}); });
    row(
        "moments, F32", DType::F32, 1,
        [&](const DeviceChunk& chunk) { queueMoments(chunk, data.output.device<Moments>()); },
        [&](const HostStream& stream) { reducer.moments(stream, {}); });
    row(
        "histogram, F32", DType::F32, 1, [&](const DeviceChunk& chunk) { queueHistogram(chunk, lookup, counters); },
        [&](const HostStream& stream) { reducer.histogram(stream, data.bins, {}); });
    row(
        "pair metrics, BF16", DType::BF16, 2,
        [&](const DeviceChunk& chunk) { queueDifferences(chunk, {4096}, data.output.device<SegmentSums>()); },
        [&](const HostStream& stream) { reducer.differences(stream, stream, 4096, {}); });
}

} // namespace

int main()
try {
    runBenchmark();
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
