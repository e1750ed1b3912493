#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// How much is read of a folder that holds a model.
enum class FolderScope : std::uint8_t {
    /// The tensor files beside it are only named, in the checkpoint's account.
    Model,
    AllFiles,
};

/// Opens a file, a shard index or a folder, reading headers only. Throws if there is nothing to show; lesser
/// faults are in the checkpoint's `damage`, in its `unread` and in its tensors. Where nothing is at `path`, it may be
/// the id of a cached model, whose snapshot is then the checkpoint's `path`.
CheckpointPtr openCheckpoint(const std::string& path, const std::stop_token& stop = {},
                             FolderScope scope = FolderScope::Model, const Reading& reading = {});

/// The path itself if something is there. Otherwise it is the snapshot of the cached model of that id, or the path with
/// a leading `~` expanded.
std::string pathToOpen(const std::string& path);

} // namespace tl::io
