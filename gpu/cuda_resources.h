#pragma once

#include "model/reduce/reducer.h"

#include <cuda_runtime.h>

#include <memory>

namespace tl::gpu {

inline void check(cudaError_t status, const char* action)
{
    if (status != cudaSuccess)
        throw DeviceError(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
}

// A release can only fail when the device is lost or the process is ending, and then there is nothing to do.
template <auto release>
struct Releaser {
    template <class Handle>
    void operator()(Handle handle) const
    {
        release(handle);
    }
};

using DeviceMemory = std::unique_ptr<void, Releaser<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Releaser<cudaFreeHost>>;
using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Releaser<cudaEventDestroy>>;

inline Stream createStream()
{
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return Stream(stream);
}

inline Event createEvent()
{
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    return Event(event);
}

inline DeviceMemory allocateOnDevice(std::size_t bytes)
{
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocate device memory");
    return DeviceMemory(memory);
}

inline PinnedMemory allocatePinned(std::size_t bytes)
{
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
    return PinnedMemory(memory);
}

inline void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream), "copy to the device");
}

inline void download(void* to, const void* from, std::size_t bytes, cudaStream_t stream)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream), "copy from the device");
}

inline bool hasFinished(cudaStream_t stream)
{
    const cudaError_t status = cudaStreamQuery(stream);
    if (status == cudaErrorNotReady)
        cudaGetLastError(); // Or it would pass for a failure of the next launch.
    else
        check(status, "finish a reduction");
    return status == cudaSuccess;
}

} // namespace tl::gpu
