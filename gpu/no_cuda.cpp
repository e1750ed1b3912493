#include "gpu/cuda_backend.h"

namespace tl::gpu {

std::unique_ptr<Reducer> startCudaReducer(Reducer& /*reference*/)
{
    throw NoDevice("this build has no CUDA support; build it again with nvcc on the PATH");
}

const char* builtBackEnds()
{
    return "back ends: CPU";
}

} // namespace tl::gpu
