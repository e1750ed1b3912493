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

inline Stream createStream()
{
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return Stream(stream);
}

/// The same number of bytes on the device and, pinned, on the host.
class MirroredBuffer {
public:
    explicit MirroredBuffer(std::size_t bytes)
    {
        void* memory = nullptr;
        check(cudaMalloc(&memory, bytes), "allocate device memory");
        m_device.reset(memory);
        check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
        m_host.reset(memory);
    }

    template <class T = void>
    T* host() const
    {
        return static_cast<T*>(m_host.get());
    }

    template <class T = void>
    T* device() const
    {
        return static_cast<T*>(m_device.get());
    }

    void upload(std::size_t bytes, cudaStream_t stream, std::size_t offset = 0) const
    {
        check(cudaMemcpyAsync(device<std::byte>() + offset, host<std::byte>() + offset, bytes, cudaMemcpyHostToDevice,
                              stream),
              "copy to the device");
    }

    void download(std::size_t bytes, cudaStream_t stream) const
    {
        check(cudaMemcpyAsync(host(), device(), bytes, cudaMemcpyDeviceToHost, stream), "copy from the device");
    }

private:
    DeviceMemory m_device;
    PinnedMemory m_host;
};

} // namespace tl::gpu
