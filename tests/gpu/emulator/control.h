#pragma once

#include <cstddef>

/// Lets a test steer the emulated device.
namespace tl::gpu::emulator {

/// Seeds the order of streams, blocks and threads, and ends any planned fault.
void reset(unsigned seed);
/// Makes the runtime call with this number, counted from now and from 1, fail.
void failCall(std::size_t number);
/// Whether that call has been reached.
bool hasFailed();
/// Makes every download wrong, as a faulty card would.
void corruptDownloads();
/// Streams and allocations that have not been released.
std::size_t liveResources();

} // namespace tl::gpu::emulator
