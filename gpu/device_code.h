#pragma once

// What the kernels share. They use nothing of CUDA beyond this file, barriers and integer atomics, so that the
// tests can run them on an emulator.

#include "gpu/cuda_resources.h"
#include "gpu/kernels.h"

namespace tl::gpu {

inline constexpr unsigned blockThreads = 256;

struct Grid {
    std::uint64_t blocks;
    std::size_t sharedBytes;
    cudaStream_t stream;
};

/// With fewer bytes each, blocks would spend their time clearing and flushing shared counters.
inline Grid gridForCounting(const DeviceChunk& chunk, std::uint32_t sharedCounters)
{
    constexpr std::size_t bytesPerBlock = 64 << 10;
    return {divideRoundingUp(chunk.count * elementBytes(chunk.dtype), bytesPerBlock),
            sharedCounters * sizeof(std::uint32_t), chunk.stream};
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, Arguments... arguments)
{
    const auto blocks = static_cast<unsigned>(grid.blocks);
#ifdef __CUDACC__
    kernel<<<blocks, blockThreads, grid.sharedBytes, grid.stream>>>(arguments...);
#else
    emulator::queueKernel(blocks, blockThreads, grid.sharedBytes, grid.stream, [=] { kernel(arguments...); });
#endif
    check(cudaGetLastError(), "launch a kernel");
}

/// The block's shared memory, not initialised.
template <class T>
__device__ T* blockShared()
{
#ifdef __CUDACC__
    extern __shared__ uint4 sharedMemory[];
    return reinterpret_cast<T*>(sharedMemory);
#else
    return static_cast<T*>(emulator::sharedMemory());
#endif
}

/// Calls `visit` on this thread's share of the elements, which it loads 16 bytes at a time.
template <class T, class Visit>
__device__ void forEachOwnElement(const T* elements, std::uint32_t count, Visit visit)
{
    constexpr std::uint32_t lanes = sizeof(uint4) / sizeof(T);
    const std::uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (std::uint32_t i = thread; i < count / lanes; i += gridDim.x * blockDim.x) {
        const uint4 loaded = reinterpret_cast<const uint4*>(elements)[i];
        T values[lanes]; // NOLINT(modernize-avoid-c-arrays): std::array is not callable on the device.
        memcpy(values, &loaded, sizeof loaded);
        for (const T value : values)
            visit(value);
    }
    if (thread < count % lanes)
        visit(elements[count - 1 - thread]);
}

/// Folds a run of one key into a single `add(key, length)`, which spares atomics on constant data.
template <class Add>
class RunFolder {
public:
    __device__ explicit RunFolder(Add add) : m_add(add) {}

    __device__ void push(std::uint32_t key)
    {
        if (key != m_key)
            flush();
        m_key = key;
        ++m_length;
    }

    __device__ void flush()
    {
        if (m_length != 0)
            m_add(m_key, m_length);
        m_length = 0;
    }

private:
    Add m_add;
    std::uint32_t m_key = 0;
    std::uint32_t m_length = 0;
};

/// Every thread of the block must call this.
__device__ inline std::uint32_t* clearedSharedCounters(std::uint32_t count)
{
    auto* counters = blockShared<std::uint32_t>();
    for (std::uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        counters[i] = 0;
    __syncthreads();
    return counters;
}

/// Adds each shared counter that is not zero to `totals[targetOf(its index)]`. Every thread must call this.
template <class TargetOf>
__device__ void flushSharedCounters(std::uint32_t count, Counter* totals, TargetOf targetOf)
{
    __syncthreads();
    const auto* counters = blockShared<std::uint32_t>();
    for (std::uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        if (counters[i] != 0)
            atomicAdd(&totals[targetOf(i)], Counter{counters[i]});
    }
}

/// Merges the values of each `lanes` neighbouring threads in the tree that `run_sums.h` describes. The first of them
/// gets the result. Every thread must call this.
template <unsigned lanes, class Lane>
__device__ Lane mergedLanes(const Lane& own)
{
    auto* shared = blockShared<Lane>();
    shared[threadIdx.x] = own;
    for (unsigned half = lanes / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x % lanes < half)
            shared[threadIdx.x].merge(shared[threadIdx.x + half]);
    }
    return shared[threadIdx.x];
}

} // namespace tl::gpu
