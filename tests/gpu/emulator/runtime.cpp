// The fake CUDA runtime. Queued work runs as late as CUDA allows and in random order across streams, so that code
// which touches a buffer before waiting for it gets wrong answers.

#include "tests/gpu/emulator/control.h"
#include "tests/gpu/emulator/cuda_runtime.h"
#include "tests/gpu/emulator/grid.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <utility>

struct CUstream_st { // NOLINT(readability-identifier-naming)
    std::deque<std::function<void()>> queue;
};

namespace {

enum class Side : std::uint8_t { Device, Pinned };

struct Allocation {
    std::vector<char> bytes;
    Side side;
};

struct Runtime {
    std::mutex mutex;
    std::mt19937 random;
    std::list<CUstream_st> streams;
    std::map<const void*, Allocation> allocations;
    std::size_t callsUntilFailure = 0;
    bool hasFailed = false;
    bool corruptsDownloads = false;

    bool holds(const void* memory, std::size_t bytes, Side side) const
    {
        return std::ranges::any_of(allocations, [&](const auto& allocation) {
            const std::size_t offset =
                reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(allocation.first);
            const std::size_t size = allocation.second.bytes.size();
            return allocation.second.side == side && offset <= size && bytes <= size - offset;
        });
    }

    void runUntilEmpty(CUstream_st& awaited)
    {
        while (!awaited.queue.empty()) {
            auto& queue = std::next(streams.begin(), static_cast<long>(random() % streams.size()))->queue;
            if (!queue.empty()) {
                queue.front()();
                queue.pop_front();
            }
        }
    }
};

Runtime& runtime()
{
    static Runtime instance;
    return instance;
}

thread_local cudaError_t launchStatus = cudaSuccess;

template <class Body>
cudaError_t call(Body body)
{
    const std::scoped_lock lock(runtime().mutex);
    const bool isTheOne = runtime().callsUntilFailure == 1;
    runtime().callsUntilFailure -= runtime().callsUntilFailure != 0 ? 1 : 0;
    if (isTheOne) {
        runtime().hasFailed = true;
        return cudaErrorUnknown;
    }
    if constexpr (std::is_void_v<decltype(body())>) {
        body();
        return cudaSuccess;
    } else {
        return body() ? cudaSuccess : cudaErrorInvalidValue;
    }
}

cudaError_t allocate(void** memory, std::size_t bytes, Side side)
{
    return call([&] {
        Allocation allocation{std::vector<char>(bytes, 0x5A), side};
        *memory = allocation.bytes.data();
        runtime().allocations.emplace(*memory, std::move(allocation));
    });
}

cudaError_t release(void* memory, Side side)
{
    const std::scoped_lock lock(runtime().mutex);
    if (!runtime().holds(memory, 0, side))
        std::abort();
    for (CUstream_st& stream : runtime().streams) // Freeing waits for the whole device.
        runtime().runUntilEmpty(stream);
    runtime().allocations.erase(memory);
    return cudaSuccess;
}

} // namespace

const char* cudaGetErrorString(cudaError_t status)
{
    return status == cudaErrorUnknown ? "injected failure" : "invalid argument";
}

cudaError_t cudaGetLastError()
{
    return std::exchange(launchStatus, cudaSuccess);
}

cudaError_t cudaDriverGetVersion(int* version)
{
    return call([&] { *version = 1; });
}

cudaError_t cudaGetDeviceCount(int* count)
{
    return call([&] { *count = 1; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/)
{
    return call([&] { *properties = {"emulator", 2}; });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes)
{
    return allocate(memory, bytes, Side::Device);
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes)
{
    return allocate(memory, bytes, Side::Pinned);
}

cudaError_t cudaFree(void* memory)
{
    return release(memory, Side::Device);
}

cudaError_t cudaFreeHost(void* memory)
{
    return release(memory, Side::Pinned);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/)
{
    return call([&] { *stream = &runtime().streams.emplace_back(); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().runUntilEmpty(*stream);
    runtime().streams.remove_if([&](const CUstream_st& other) { return &other == stream; });
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return call([&] { runtime().runUntilEmpty(*stream); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
    return call([&] {
        const bool isUpload = kind == cudaMemcpyHostToDevice;
        if (!runtime().holds(isUpload ? to : from, bytes, Side::Device) ||
            !runtime().holds(isUpload ? from : to, bytes, Side::Pinned))
            return false;
        stream->queue.emplace_back([=] {
            std::memcpy(to, from, bytes);
            if (!isUpload && runtime().corruptsDownloads)
                *static_cast<char*>(to) ^= 1;
        });
        return true;
    });
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream)
{
    return call([&] {
        if (!runtime().holds(memory, bytes, Side::Device))
            return false;
        stream->queue.emplace_back([=] { std::memset(memory, value, bytes); });
        return true;
    });
}

namespace tl::gpu::emulator {

void queueKernel(unsigned blocks, unsigned threads, std::size_t sharedBytes, cudaStream_t stream,
                 std::function<void()> kernel)
{
    launchStatus = call([&] {
        if (blocks == 0 || threads > 1024 || sharedBytes > 48 << 10)
            return false;
        stream->queue.emplace_back(
            [=, body = std::move(kernel)] { runGrid(blocks, threads, sharedBytes, body, runtime().random); });
        return true;
    });
}

void reset(unsigned seed)
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().random.seed(seed);
    runtime().callsUntilFailure = 0;
    runtime().hasFailed = runtime().corruptsDownloads = false;
}

void failCall(std::size_t number)
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().callsUntilFailure = number;
}

bool hasFailed()
{
    const std::scoped_lock lock(runtime().mutex);
    return runtime().hasFailed;
}

void corruptDownloads()
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().corruptsDownloads = true;
}

std::size_t liveResources()
{
    const std::scoped_lock lock(runtime().mutex);
    return runtime().streams.size() + runtime().allocations.size();
}

} // namespace tl::gpu::emulator
