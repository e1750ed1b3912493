#pragma once

#include <functional>
#include <random>

namespace tl::gpu::emulator {

/// Runs a kernel with a fiber per CUDA thread. Blocks, and the threads between two barriers, run in random order.
/// Aborts if a thread returns while others wait at a barrier.
void runGrid(unsigned blocks, unsigned threads, std::size_t sharedBytes, const std::function<void()>& kernel,
             std::mt19937& random);

} // namespace tl::gpu::emulator
