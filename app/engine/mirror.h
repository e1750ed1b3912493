#pragma once

#include "model/engine/engine.h"

namespace tl {

/// A checkpoint of another engine as one that this process can read, to compare it with a file elsewhere. Its bytes are
/// fetched when they are first read, and wait in a temporary file after that, so none moves twice.
CheckpointPtr mirrorCheckpoint(const EnginePtr& engine, const CheckpointPtr& original, std::string path);

/// What a read of a mirror throws once its engine is lost. It is no `Error`, so that it ends the whole request instead
/// of passing for damage in one tensor.
class MirrorCutOff : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// What reading these tensors would still fetch: nothing, unless they are a mirror's.
std::uint64_t bytesToFetch(const TensorList& tensors);

/// Where fetched bytes wait.
struct RoomForFetching {
    std::string folder;
    /// The largest number if it is not known.
    std::uint64_t freeBytes = 0;
};

RoomForFetching roomForFetching();

} // namespace tl
