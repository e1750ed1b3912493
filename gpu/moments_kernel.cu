#include "gpu/device_code.h"
#include "model/tensor/wide_types.h"

namespace tl::gpu {
namespace {

constexpr unsigned momentRunsPerBlock = blockThreads / doubleLanes;

struct MomentsLane {
    /// Without its mean and spread.
    Moments counts;
    double sum = 0;
    double squares = 0;

    template <class T>
    __device__ void add(T element, const Pivot& pivot)
    {
        if (counts.countIfNotFinite(static_cast<double>(element)))
            return;
        ++counts.finite;
        counts.zeros += element == 0 ? 1 : 0;
        counts.widenRange(sortKey(element), sortKey(element));
        const double distance = pivot.distanceOf(element);
        sum += distance;
        squares += distance * distance;
    }

    __device__ void merge(const MomentsLane& other)
    {
        counts.mergeCounts(other.counts);
        sum += other.sum;
        squares += other.squares;
    }
};

template <class T>
__device__ Pivot pivotOf(const T* run, std::uint32_t length)
{
    Moments ignored;
    for (std::uint32_t i = 0; i < length; ++i) {
        if (!ignored.countIfNotFinite(static_cast<double>(run[i])))
            return Pivot(run[i]);
    }
    return Pivot(T{0});
}

/// A thread is a lane.
template <class T>
__global__ void sumMoments(const T* elements, std::uint32_t count, Moments* perRun)
{
    const std::uint32_t run = blockIdx.x * momentRunsPerBlock + threadIdx.x / doubleLanes;
    const std::uint32_t begin = run * momentRunElements < count ? run * momentRunElements : count;
    const std::uint32_t length = count - begin < momentRunElements ? count - begin : momentRunElements;
    const std::uint32_t whole = length / doubleLanes * doubleLanes;
    const Pivot pivot = pivotOf(elements + begin, length);
    MomentsLane own;
    for (std::uint32_t i = threadIdx.x % doubleLanes; i < whole; i += doubleLanes)
        own.add(elements[begin + i], pivot);
    own = mergedLanes<doubleLanes>(own);
    if (threadIdx.x % doubleLanes != 0 || length == 0)
        return;
    for (std::uint32_t i = whole; i < length; ++i)
        own.add(elements[begin + i], pivot);
    pivot.setSums(own.counts, own.sum, own.squares);
    perRun[run] = own.counts;
}

} // namespace

void queueMoments(const DeviceChunk& chunk, Moments* perRun)
{
    const Grid grid{divideRoundingUp(chunk.count, std::uint64_t{momentRunsPerBlock} * momentRunElements),
                    blockThreads * sizeof(MomentsLane), chunk.stream};
    visitWideType(chunk.dtype, [&]<class T>(T) {
        launch(sumMoments<T>, grid, static_cast<const T*>(chunk.elements), chunk.count, perRun);
    });
}

} // namespace tl::gpu
