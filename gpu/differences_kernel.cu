#include "gpu/device_code.h"
#include "model/quant/block.h"

#include <type_traits>

namespace tl::gpu {
namespace {

constexpr unsigned pairRunsPerBlock = blockThreads / floatLanes;

template <DType dtype>
__device__ float valueAt(const void* elements, std::uint32_t position)
{
    if constexpr (dtype == DType::F32)
        return static_cast<const float*>(elements)[position];
    const std::uint32_t bits = static_cast<const std::uint16_t*>(elements)[position];
    return dtype == DType::BF16 ? blocks::floatOfBits(bits << 16) : blocks::floatOfHalf(bits);
}

struct PairLane {
    FloatRun run{.isAllZeroA = 1, .isAllZeroB = 1};

    __device__ void add(float a, float b, std::uint32_t position)
    {
        const double error = b > a ? static_cast<double>(b) - a : static_cast<double>(a) - b;
        run.sums.add(a, b);
        mergeAllButSums({{}, position, error, a == 0 ? 1U : 0U, b == 0 ? 1U : 0U});
    }

    __device__ void merge(const PairLane& other)
    {
        run.sums.merge(other.run.sums);
        mergeAllButSums(other.run);
    }

    __device__ void mergeAllButSums(const FloatRun& other)
    {
        if (other.largestError > run.largestError ||
            (other.largestError == run.largestError && other.largestErrorAt < run.largestErrorAt)) {
            run.largestError = other.largestError;
            run.largestErrorAt = other.largestErrorAt;
        }
        run.isAllZeroA &= other.isAllZeroA;
        run.isAllZeroB &= other.isAllZeroB;
    }
};

/// A thread is a lane.
template <DType typeA, DType typeB>
__global__ void sumPairRuns(const void* a, const void* b, std::uint64_t first, std::uint32_t count, PairRuns runs,
                            FloatRun* perRun)
{
    const std::uint32_t run = blockIdx.x * pairRunsPerBlock + threadIdx.x / floatLanes;
    const auto startOf = [&](std::uint32_t which) {
        const std::uint64_t start = runs.beginOf(runs.holding(first) + which) - first;
        return start < count ? static_cast<std::uint32_t>(start) : count;
    };
    const std::uint32_t begin = startOf(run);
    const std::uint32_t length = startOf(run + 1) - begin;
    const std::uint32_t whole = length / floatLanes * floatLanes;
    PairLane own;
    for (std::uint32_t i = threadIdx.x % floatLanes; i < whole; i += floatLanes)
        own.add(valueAt<typeA>(a, begin + i), valueAt<typeB>(b, begin + i), i);
    own = mergedLanes<floatLanes>(own);
    if (threadIdx.x % floatLanes != 0 || length == 0)
        return;
    for (std::uint32_t i = whole; i < length; ++i)
        own.add(valueAt<typeA>(a, begin + i), valueAt<typeB>(b, begin + i), i);
    perRun[run] = own.run;
}

template <class Visit>
void visitPairType(DType dtype, Visit visit)
{
    if (dtype == DType::BF16)
        visit(std::integral_constant<DType, DType::BF16>());
    else if (dtype == DType::F16)
        visit(std::integral_constant<DType, DType::F16>());
    else
        visit(std::integral_constant<DType, DType::F32>());
}

} // namespace

void queueDifferences(const DeviceChunk& a, const DeviceChunk& b, std::uint64_t first, PairRuns runs, FloatRun* perRun)
{
    const Grid grid{divideRoundingUp(runs.countIn(first, a.count), pairRunsPerBlock), blockThreads * sizeof(PairLane),
                    a.stream};
    visitPairType(a.dtype, [&](auto typeA) {
        visitPairType(b.dtype, [&](auto typeB) {
            launch(sumPairRuns<decltype(typeA)::value, decltype(typeB)::value>, grid, a.elements, b.elements, first,
                   a.count, runs, perRun);
        });
    });
}

} // namespace tl::gpu
