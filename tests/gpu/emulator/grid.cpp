// Compiled without sanitizer instrumentation. It tells the sanitizers about its fibers instead, and shows
// ThreadSanitizer only the ordering that CUDA promises: launches and barriers.

#include "tests/gpu/emulator/grid.h"

#include "tests/gpu/emulator/cuda_runtime.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <span>

// NOLINTBEGIN: the sanitizers' interface. Each is null unless that sanitizer is linked in.
extern "C" {
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);

[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fakeStack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fakeStack, const void** bottom, std::size_t* size);
}
// NOLINTEND

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace tl::gpu::emulator {
namespace {

constexpr std::size_t fiberStackBytes = 64 << 10;
constexpr unsigned switchWithoutSynchronising = 1;

struct Context {
    ucontext_t registers{};
    const void* stack = nullptr;
    std::size_t stackBytes = 0;
    void* tsanFiber = nullptr;
    bool hasReturned = false;
    unsigned barriersPassed = 0;
};

struct Running {
    Context host;
    Context* fiber = nullptr;
    const std::function<void()>* kernel = nullptr;
    void* shared = nullptr;
    /// Addresses that stand for the launch, its end, and the block's barriers.
    char launched = 0;
    char finished = 0;
    char* barriers = nullptr;
} running;

void signal(void* event)
{
    if (__tsan_release != nullptr)
        __tsan_release(event);
}

void await(void* event)
{
    if (__tsan_acquire != nullptr)
        __tsan_acquire(event);
}

void arrive(void* fakeStack, bool onFiber)
{
    if (__sanitizer_finish_switch_fiber != nullptr)
        __sanitizer_finish_switch_fiber(fakeStack, onFiber ? &running.host.stack : nullptr,
                                        onFiber ? &running.host.stackBytes : nullptr);
}

void switchContext(Context& from, Context& to)
{
    void* fakeStack = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
        __sanitizer_start_switch_fiber(from.hasReturned ? nullptr : &fakeStack, to.stack, to.stackBytes);
    if (__tsan_switch_to_fiber != nullptr)
        __tsan_switch_to_fiber(to.tsanFiber, switchWithoutSynchronising);
    swapcontext(&from.registers, &to.registers);
    arrive(fakeStack, &from != &running.host);
}

void fiberMain()
{
    arrive(nullptr, true);
    await(&running.launched);
    (*running.kernel)();
    signal(&running.finished);
    running.fiber->hasReturned = true;
    switchContext(*running.fiber, running.host);
}

std::vector<unsigned> shuffledIndices(unsigned count, std::mt19937& random)
{
    std::vector<unsigned> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::shuffle(indices, random);
    return indices;
}

/// Its stack and its identity under ThreadSanitizer, which is slow to make one, stay from block to block.
void prepare(Context& fiber)
{
    if (fiber.stack == nullptr) {
        fiber.stack = mmap(nullptr, fiberStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fiber.tsanFiber = __tsan_create_fiber != nullptr ? __tsan_create_fiber(0) : nullptr;
    }
    getcontext(&fiber.registers);
    fiber.registers.uc_stack.ss_sp = const_cast<void*>(fiber.stack);
    fiber.stackBytes = fiber.registers.uc_stack.ss_size = fiberStackBytes;
    makecontext(&fiber.registers, fiberMain, 0);
    fiber.hasReturned = false;
    fiber.barriersPassed = 0;
}

void runBlock(std::mt19937& random)
{
    // ThreadSanitizer can tell two blocks apart only if they have different fibers, so blocks take turns between two
    // sets.
    constexpr std::size_t mostThreads = 1024;
    static std::array<std::array<Context, mostThreads>, 2> sets;
    static std::size_t turn = 0;
    const std::span fibers(sets[turn++ % sets.size()].data(), blockDim.x);
    for (Context& fiber : fibers)
        prepare(fiber);
    signal(&running.launched);

    for (std::size_t returned = 0; returned == 0;) {
        for (const unsigned thread : shuffledIndices(blockDim.x, random)) {
            threadIdx.x = thread;
            running.fiber = &fibers[thread];
            switchContext(running.host, fibers[thread]);
            returned += fibers[thread].hasReturned ? 1 : 0;
        }
        if (returned != 0 && returned != fibers.size()) {
            std::fputs("emulator: some threads returned while others wait at a barrier\n", stderr);
            std::abort();
        }
    }
}

} // namespace

void runGrid(unsigned blocks, unsigned threads, std::size_t sharedBytes, const std::function<void()>& kernel,
             std::mt19937& random)
{
    constexpr char garbage = 0x5A;
    gridDim.x = blocks;
    blockDim.x = threads;
    running.kernel = &kernel;
    running.host.tsanFiber = __tsan_get_current_fiber != nullptr ? __tsan_get_current_fiber() : nullptr;
    std::vector<std::vector<char>> shared(blocks, std::vector<char>(sharedBytes, garbage));
    std::vector<std::array<char, 16>> barriers(blocks);
    for (const unsigned block : shuffledIndices(blocks, random)) {
        blockIdx.x = block;
        running.shared = shared[block].data();
        running.barriers = barriers[block].data();
        runBlock(random);
    }
    await(&running.finished);
}

void* sharedMemory()
{
    return running.shared;
}

} // namespace tl::gpu::emulator

void __syncthreads() // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
{
    using namespace tl::gpu::emulator;
    // Two events in turn: a thread may reach the next barrier before another has left this one.
    char* barrier = running.barriers + std::size_t{8} * (running.fiber->barriersPassed++ % 2);
    signal(barrier);
    switchContext(*running.fiber, running.host);
    await(barrier);
}
