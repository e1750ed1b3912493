#pragma once

#include "app/engine/mirror.h"
#include "app/gui/machines/place.h"

namespace tl {

/// The files have opened, but a group that was asked for does not go with them.
struct GroupRefused : Error {
    explicit GroupRefused(const Error& error) : Error(error) {}
};

struct MirroredFile {
    ServedFile original;
    CheckpointPtr mirror;
};

struct WantedComparison {
    bool readsAllFiles = false;
    CompareOptions options;
    /// How much may move between machines.
    std::uint64_t allowedBytes = 0;
    /// From an earlier opening. Each is used again if its file has not changed.
    std::vector<MirroredFile> mirrors;
    Reading reading = usualReading;
};

struct OpenedComparison {
    /// A and B, each with the engine that has opened it.
    std::vector<ServedFile> sides;
    /// The one whose handle `paired` is.
    EnginePtr engine;
    /// Null if more bytes would move than are allowed to.
    ComparisonPtr paired;
    /// The most that comparing fetches from other machines.
    std::uint64_t bytesToMove = 0;
    RoomForFetching room;
    std::vector<MirroredFile> mirrors;
};

/// For a job to call. Two files of one machine are paired there. Otherwise they are paired in this process, which
/// fetches the bytes of each remote side as it reads them.
std::function<OpenedComparison(const Call&)> comparisonOpener(const Place& a, const Place& b,
                                                              const WantedComparison& wanted);

} // namespace tl
