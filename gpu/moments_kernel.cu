#include "gpu/device_code.h"
#include "model/tensor/wide_types.h"

namespace tl::gpu {
namespace {

/// Merges in a fixed tree and uses no floating-point atomics, so a rerun gives the same bits.
template <class T>
__global__ void sumMoments(const T* elements, std::uint32_t count, Moments* perBlock)
{
    MomentsAccumulator own;
    forEachOwnElement(elements, count, [&](T value) { own.add(value); });
    auto* shared = blockShared<Moments>();
    shared[threadIdx.x] = own.result();
    for (unsigned half = blockThreads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            shared[threadIdx.x].merge(shared[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        perBlock[blockIdx.x] = shared[0];
}

} // namespace

void queueMoments(const DeviceChunk& chunk, Moments* perBlock)
{
    visitWideType(chunk.dtype, [&]<class T>(T) {
        launch(sumMoments<T>, chunk, blockThreads * sizeof(Moments), static_cast<const T*>(chunk.elements), chunk.count,
               perBlock);
    });
}

} // namespace tl::gpu
