#include "gpu/card.h"

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <array>

namespace tl::gpu {
namespace {

/// As `nvmlMemory_t`. NVML comes with the driver, so it is loaded rather than linked.
struct MemoryUse {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

template <class... Arguments>
bool callNvml(const char* name, Arguments... arguments)
{
    static void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW);
    const auto function =
        reinterpret_cast<int (*)(Arguments...)>(library != nullptr ? ::dlsym(library, name) : nullptr);
    return function != nullptr && function(arguments...) == 0;
}

} // namespace

std::uint64_t freeBytesOfIdleCard(int number)
{
    // NVML numbers the cards in another order, and ignores CUDA_VISIBLE_DEVICES.
    std::array<char, 32> address{};
    if (cudaDeviceGetPCIBusId(address.data(), address.size(), number) != cudaSuccess || !callNvml("nvmlInit_v2"))
        return 0;
    void* card = nullptr;
    MemoryUse memory{};
    const bool isKnown = callNvml("nvmlDeviceGetHandleByPciBusId_v2", address.data(), &card) &&
                         callNvml("nvmlDeviceGetMemoryInfo", card, &memory);
    callNvml("nvmlShutdown");
    return isKnown ? memory.free : 0;
}

} // namespace tl::gpu
