#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

/// Lets a test steer the emulated device.
namespace tl::gpu::emulator {

/// The machine that is emulated.
struct Model {
    /// For each card.
    std::vector<std::size_t> freeBytes{std::size_t{1} << 30};
    std::chrono::milliseconds startTime{0};
    /// Uploads take their turns at this rate. 0 makes them take no time.
    double bytesPerSecond = 0;
    /// If not, copies and kernels only take their modelled time, and the results are meaningless.
    bool computes = true;
};

/// Seeds the order of streams, blocks and threads, and ends any planned fault.
void reset(unsigned seed, Model model = {});
/// Makes the runtime call with this number, counted from now and from 1, fail.
void failCall(std::size_t number);
/// Whether that call has been reached.
bool hasFailed();
/// Makes every download wrong, as a faulty card would.
void corruptDownloads();
/// While this is on, a start does not end.
void holdStart(bool holds);
/// While this is on, no stream is found to have finished.
void holdStreams(bool holds);

/// What has happened since `reset`.
struct Record {
    std::size_t calls = 0;
    std::size_t uploadedBytes = 0;
    /// For each card, whether a context was ever made on it, and whether one is there now.
    std::vector<bool> wasOpened;
    std::vector<bool> isOpen;
};

Record record();
/// Streams, events and allocations that have not been released.
std::size_t liveResources();

} // namespace tl::gpu::emulator
