#pragma once

/// Marks code that the CPU path and the CUDA kernels share.
#ifdef __CUDACC__
#define TL_HOST_DEVICE __host__ __device__
#else
#define TL_HOST_DEVICE
#endif
