#include "gpu/cuda_reducer.h"

#include "gpu/pipeline.h"
#include "model/core/limits.h"

namespace tl::gpu {
namespace {

cudaDeviceProp openDevice()
{
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    int driver = 0;
    if (status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
        throw NoDevice("no CUDA device: the NVIDIA driver is not installed");
    if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
        throw NoDevice("no CUDA device was found");
    check(status, "start");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0), "describe the device");
    return properties;
}

/// Where the run of hot patterns should start to cover most of a sample. This affects speed only.
std::uint32_t chooseFirstHot(std::span<const std::uint16_t> patterns)
{
    constexpr std::uint32_t bucketWidth = 256;
    constexpr std::size_t samples = 512;
    std::array<unsigned, (1 << 15) / bucketWidth> buckets{};
    for (std::size_t i = 0; i < patterns.size(); i += (patterns.size() / samples) | 1)
        buckets[(patterns[i] & 0x7FFF) / bucketWidth] += patterns[i] != 0 ? 1 : 0;
    std::uint32_t best = 0;
    unsigned mostCovered = 0;
    for (std::uint32_t start = 0; start < buckets.size(); ++start) {
        unsigned covered = 0;
        for (std::uint32_t i = 0; i < hotPatternsPerSign / bucketWidth; ++i)
            covered += buckets[(start + i) % buckets.size()];
        if (covered > mostCovered)
            std::tie(best, mostCovered) = std::pair(start, covered);
    }
    return best * bucketWidth;
}

/// A pass whose chunks each give 32-bit counters, which add up in `totals`.
Pass countingPass(BinCounts& totals)
{
    return {.outputBytes = totals.size() * sizeof(std::uint32_t), .collect = [&totals](const void* output) {
                std::transform(totals.begin(), totals.end(), static_cast<const std::uint32_t*>(output), totals.begin(),
                               std::plus<>());
            }};
}

} // namespace

class CudaReducer::Lease {
public:
    explicit Lease(CudaReducer& owner) : m_owner(owner)
    {
        std::unique_lock lock(owner.m_mutex);
        owner.m_returned.wait(lock, [&] { return !owner.m_idle.empty(); });
        m_pipeline = std::move(owner.m_idle.back());
        owner.m_idle.pop_back();
    }

    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    ~Lease()
    {
        const std::scoped_lock lock(m_owner.m_mutex);
        m_owner.m_idle.push_back(std::move(m_pipeline));
        m_owner.m_returned.notify_one();
    }

    Pipeline* operator->()
    {
        if (!m_pipeline)
            m_pipeline = std::make_unique<Pipeline>(m_owner.m_chunkBytes, m_owner.m_mostBlocks);
        return m_pipeline.get();
    }

private:
    CudaReducer& m_owner;
    std::unique_ptr<Pipeline> m_pipeline;
};

CudaReducer::CudaReducer(std::size_t chunkBytes) : m_chunkBytes(chunkBytes), m_idle(mostPipelines)
{
    const cudaDeviceProp properties = openDevice();
    m_name = std::string("CUDA: ") + static_cast<const char*>(properties.name);
    m_mostBlocks = 2 * static_cast<unsigned>(properties.multiProcessorCount);
}

CudaReducer::~CudaReducer() = default;

Census CudaReducer::census(const ElementStream& elements, const std::stop_token& stop)
{
    const std::size_t width = elementBytes(elements.dtype());
    BinCounts totals(std::size_t{1} << (8 * width));
    Pass pass = countingPass(totals);
    pass.queueKernel = [width](const DeviceChunk& chunk, const void* onHost, const double*, void* output) {
        const std::uint32_t firstHot =
            width == 2 ? chooseFirstHot({static_cast<const std::uint16_t*>(onHost), chunk.count}) : 0;
        queueCensus(chunk, firstHot, static_cast<std::uint32_t*>(output));
    };
    Lease(*this)->run(elements, pass, stop);

    Census census;
    for (std::size_t pattern = 0; pattern < totals.size(); ++pattern) {
        if (totals[pattern] != 0)
            census.push_back({static_cast<std::uint16_t>(pattern), totals[pattern]});
    }
    return census;
}

Moments CudaReducer::moments(const ElementStream& elements, const std::stop_token& stop)
{
    Moments total;
    Pass pass{.outputBytes = m_mostBlocks * sizeof(Moments)};
    pass.queueKernel = [](const DeviceChunk& chunk, const void*, const double*, void* output) {
        queueMoments(chunk, static_cast<Moments*>(output));
    };
    pass.collect = [&](const void* output) {
        for (const Moments& block : std::span(static_cast<const Moments*>(output), m_mostBlocks)) {
            if (block.finite + block.nan + block.posInf + block.negInf != 0) // A short chunk leaves blocks unused.
                total.merge(block);
        }
    };
    Lease(*this)->run(elements, pass, stop);
    return total;
}

BinCounts CudaReducer::histogram(const ElementStream& elements, const Bins& bins, const std::stop_token& stop)
{
    if (bins.count() > limits::histogramBins)
        throw Error::mismatch("bins", "at most " + std::to_string(limits::histogramBins), std::to_string(bins.count()));
    BinCounts totals(bins.count());
    Pass pass = countingPass(totals);
    pass.parameters = bins.edges();
    pass.queueKernel = [&bins](const DeviceChunk& chunk, const void*, const double* edges, void* output) {
        BinLookup lookup = bins.lookup();
        lookup.edges = edges;
        queueHistogram(chunk, lookup, static_cast<std::uint32_t*>(output));
    };
    Lease(*this)->run(elements, pass, stop);
    return totals;
}

PairTotals CudaReducer::differences(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                                    const std::stop_token& stop)
{
    if (!comparesEverywhere(a.dtype()) || !comparesEverywhere(b.dtype()))
        throw Error("the GPU compares only BF16, F16 and F32");
    const Segments segments{rowLength};
    // Every other segment may be a row's short remainder, and the chunk may start and end within one.
    const std::uint64_t chunkElements = std::min(
        m_chunkBytes / 2 / sizeof(float), (mostSegmentsPerChunk / 2 - 2) * std::min(rowLength, Segments::longest));
    const std::uint64_t mostSegments = 2 * (chunkElements / std::min(rowLength, Segments::longest) + 2);
    Pass pass{.outputBytes = mostSegments * sizeof(SegmentSums), .second = &b, .chunkElements = chunkElements};
    pass.queueKernel = [segments](const DeviceChunk& chunk, const void*, const double*, void* output) {
        queueDifferences(chunk, segments, static_cast<SegmentSums*>(output));
    };
    PairTotals totals;
    std::uint64_t first = 0;
    pass.collect = [&](const void* output) {
        const std::uint64_t end = std::min(first + chunkElements, a.size());
        const auto* part = static_cast<const SegmentSums*>(output);
        for (std::uint64_t segment = segments.holding(first); segments.beginOf(segment) < end; ++segment, ++part) {
            totals.append({part->aa, part->bb, part->ab, part->squaredError, part->absoluteError, part->largestError,
                           first + part->largestErrorAt, part->compared, part->nonFiniteDifferences},
                          std::min(segments.beginOf(segment + 1), end) % rowLength == 0);
        }
        first = end;
    };
    Lease(*this)->run(a, pass, stop);
    return totals;
}

} // namespace tl::gpu
