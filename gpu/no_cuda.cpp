#include "gpu/cuda_backend.h"

namespace tl::gpu {

std::unique_ptr<Device> startCudaDevice(std::optional<int> /*card*/, std::size_t /*chunkBytes*/)
{
    throw NoDevice("this build has no CUDA support; build it again with nvcc on the PATH");
}

const char* builtBackEnds()
{
    return "back ends: CPU";
}

} // namespace tl::gpu
