#pragma once

#include "model/reduce/pass.h"
#include "model/reduce/reducer.h"
#include "model/runtime/scheduler.h"

/// What the engine needs of a GPU. Every failure of one is a `DeviceError`, after which it is of no more use.
namespace tl {

/// The chunks of one stream that have stayed on a device. It must not outlive that.
class KeptChunks {
public:
    virtual ~KeptChunks() = default;
};

/// A device's share of one pass. Safe to use from several threads. Its end abandons what is under way, without waiting.
class DevicePass {
public:
    virtual ~DevicePass() = default;

    /// Whether the chunk is on the device already, so that taking it costs nothing.
    virtual bool holds(std::uint64_t chunk) const = 0;
    /// Whether a chunk that is taken now would stay there for the histogram.
    virtual bool wouldKeep() const = 0;
    /// Reads the chunk into a free slot on this thread, and queues it. False if no slot is free.
    virtual bool tryToTake(std::uint64_t chunk) = 0;
    /// The same, but it waits for a slot.
    virtual void take(std::uint64_t chunk, const std::stop_token& stop) = 0;
    /// Waits until the results have been handed to the pass.
    virtual void finish(const std::stop_token& stop) = 0;
    /// Stops handing in results, and gives the chunks that it took and the pass still lacks. Works after a failure too.
    virtual std::vector<std::uint64_t> close() = 0;
};

class Device {
public:
    virtual ~Device() = default;

    /// For people: "CUDA: NVIDIA H100".
    virtual std::string name() const = 0;
    /// If `kept` is not null, a pass of moments leaves its chunks there, and a histogram takes them from there.
    virtual std::unique_ptr<DevicePass> begin(const Pass& pass, Priority priority, KeptChunks* kept) = 0;
    virtual std::unique_ptr<KeptChunks> makeKeptChunks() = 0;
};

/// Takes long. Throws `NoDevice` if the machine or the build has none.
using DeviceStarter = std::function<std::unique_ptr<Device>(std::optional<int> card, std::size_t chunkBytes)>;

} // namespace tl
