// The fake CUDA runtime. Queued work runs as late as CUDA allows and in random order across streams, so that code
// which touches a buffer before waiting for it gets wrong answers.

#include "gpu/card.h"
#include "tests/gpu/emulator/control.h"
#include "tests/gpu/emulator/cuda_runtime.h"
#include "tests/gpu/emulator/grid.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

using Clock = std::chrono::steady_clock;

struct CUstream_st { // NOLINT(readability-identifier-naming)
    std::deque<std::function<void()>> queue;
    /// When its last upload ends.
    Clock::time_point busyUntil;
};

struct CUevent_st { // NOLINT(readability-identifier-naming)
    /// Where it was last recorded, and whether that stream has got there.
    CUstream_st* stream = nullptr;
    std::shared_ptr<bool> hasCome;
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
    std::list<CUevent_st> events;
    tl::gpu::emulator::Model model;
    tl::gpu::emulator::Record record{.wasOpened = {false}, .isOpen = {false}};
    Clock::time_point linkBusyUntil;
    std::atomic<bool> holdsStart = false;
    bool holdsStreams = false;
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
            runNextOf(*std::next(streams.begin(), static_cast<long>(random() % streams.size())));
        }
    }

    static void runNextOf(CUstream_st& stream)
    {
        if (stream.queue.empty())
            return;
        stream.queue.front()();
        stream.queue.pop_front();
    }

    void enqueue(cudaStream_t stream, std::function<void()> work) const
    {
        if (model.computes)
            stream->queue.push_back(std::move(work));
    }
};

Runtime& runtime()
{
    static Runtime instance;
    return instance;
}

thread_local cudaError_t launchStatus = cudaSuccess;
thread_local std::size_t currentCard = 0;

template <class Body>
cudaError_t call(Body body)
{
    const std::scoped_lock lock(runtime().mutex);
    ++runtime().record.calls;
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
        runtime().record.wasOpened.at(currentCard) = true;
        Allocation allocation{std::vector<char>(bytes, runtime().model.computes ? 0x5A : 0), side};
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
    return call([&] { *count = static_cast<int>(runtime().model.freeBytes.size()); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/)
{
    return call([&] { *properties = {"emulator"}; });
}

cudaError_t cudaSetDevice(int device)
{
    currentCard = static_cast<std::size_t>(device);
    bool starts = false;
    const cudaError_t status = call([&] {
        starts = !runtime().record.isOpen.at(currentCard);
        runtime().record.isOpen[currentCard] = runtime().record.wasOpened[currentCard] = true;
    });
    if (starts)
        std::this_thread::sleep_for(runtime().model.startTime);
    while (starts && runtime().holdsStart)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return status;
}

cudaError_t cudaDeviceReset()
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().record.isOpen.at(currentCard) = false;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total)
{
    return call([&] { *free = *total = runtime().model.freeBytes.at(currentCard); });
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
    for (CUstream_st& each : runtime().streams) // Another may be waiting for an event in this one.
        runtime().runUntilEmpty(each);
    runtime().streams.remove_if([&](const CUstream_st& other) { return &other == stream; });
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return call([&] { runtime().runUntilEmpty(*stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    bool isBusy = false;
    const cudaError_t status = call([&] {
        isBusy = runtime().holdsStreams || Clock::now() < stream->busyUntil ||
                 (!stream->queue.empty() && runtime().random() % 2 == 0);
        if (!isBusy)
            runtime().runUntilEmpty(*stream);
    });
    return isBusy ? cudaErrorNotReady : status;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/)
{
    return call([&] { *event = &runtime().events.emplace_back(); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().events.remove_if([&](const CUevent_st& other) { return &other == event; });
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return call([&] {
        *event = {stream, std::make_shared<bool>(false)};
        runtime().enqueue(stream, [hasCome = event->hasCome] { *hasCome = true; });
    });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/)
{
    return call([&] {
        runtime().enqueue(stream, [awaited = *event] {
            while (!*awaited.hasCome)
                Runtime::runNextOf(*awaited.stream);
        });
    });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream)
{
    return call([&] {
        const bool isUpload = kind == cudaMemcpyHostToDevice;
        if (!runtime().holds(isUpload ? to : from, bytes, Side::Device) ||
            !runtime().holds(isUpload ? from : to, bytes, Side::Pinned))
            return false;
        runtime().record.uploadedBytes += isUpload ? bytes : 0;
        if (const double rate = runtime().model.bytesPerSecond; isUpload && rate != 0) {
            const std::chrono::duration<double> taken(static_cast<double>(bytes) / rate);
            stream->busyUntil = runtime().linkBusyUntil =
                std::max(runtime().linkBusyUntil, Clock::now()) + std::chrono::duration_cast<Clock::duration>(taken);
        }
        runtime().enqueue(stream, [=] {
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
        runtime().enqueue(stream, [=] { std::memset(memory, value, bytes); });
        return true;
    });
}

std::uint64_t tl::gpu::freeBytesOfIdleCard(int number)
{
    const std::scoped_lock lock(runtime().mutex);
    return runtime().model.freeBytes.at(static_cast<std::size_t>(number));
}

namespace tl::gpu::emulator {

void queueKernel(unsigned blocks, unsigned threads, std::size_t sharedBytes, cudaStream_t stream,
                 std::function<void()> kernel)
{
    launchStatus = call([&] {
        if (blocks == 0 || threads > 1024 || sharedBytes > 48 << 10)
            return false;
        runtime().enqueue(
            stream, [=, body = std::move(kernel)] { runGrid(blocks, threads, sharedBytes, body, runtime().random); });
        return true;
    });
}

void reset(unsigned seed, Model model)
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().random.seed(seed);
    runtime().callsUntilFailure = 0;
    runtime().hasFailed = runtime().corruptsDownloads = runtime().holdsStreams = false;
    runtime().holdsStart = false;
    const std::vector<bool> none(model.freeBytes.size());
    runtime().record = {.wasOpened = none, .isOpen = none};
    runtime().model = std::move(model);
    currentCard = 0;
}

void holdStart(bool holds)
{
    runtime().holdsStart = holds;
}

void holdStreams(bool holds)
{
    const std::scoped_lock lock(runtime().mutex);
    runtime().holdsStreams = holds;
}

Record record()
{
    const std::scoped_lock lock(runtime().mutex);
    return runtime().record;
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
    return runtime().streams.size() + runtime().events.size() + runtime().allocations.size();
}

} // namespace tl::gpu::emulator
