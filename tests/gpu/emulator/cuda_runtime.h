#pragma once

// Stands in for the CUDA header of this name, so that gpu/ compiles unchanged as plain C++.

#include <cstddef>
#include <functional>

// NOLINTBEGIN: the names and types are CUDA's.
#define __global__
#define __device__

enum cudaError_t {
    cudaSuccess,
    cudaErrorInsufficientDriver,
    cudaErrorNoDevice,
    cudaErrorInvalidValue,
    cudaErrorUnknown
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
inline constexpr unsigned cudaStreamNonBlocking = 1;
using cudaStream_t = struct CUstream_st*;

struct cudaDeviceProp {
    char name[256];
    int multiProcessorCount;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
} __attribute__((may_alias));

struct dim3 {
    unsigned x;
};
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError();
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream);

void __syncthreads();

inline unsigned atomicAdd(unsigned* target, unsigned value)
{
    return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}
// NOLINTEND

namespace tl::gpu::emulator {

void queueKernel(unsigned blocks, unsigned threads, std::size_t sharedBytes, cudaStream_t stream,
                 std::function<void()> kernel);
void* sharedMemory();

} // namespace tl::gpu::emulator
