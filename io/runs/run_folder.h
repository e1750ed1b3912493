#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

/// Finds the checkpoints of a training run by the names in its folder.
namespace tl::io {

/// For a file of a standard name, such as `model.safetensors`, the folder that is named for it. Otherwise the path
/// itself.
std::string folderOfCheckpoint(const std::string& path);

/// The step in the name of its `folderOfCheckpoint`.
std::optional<std::uint64_t> stepInName(const std::string& path);

/// Whether the folder has at least two checkpoints of weights whose names say that they are steps.
bool isRunFolder(const std::string& path, const std::stop_token& stop);

struct CheckpointPaths {
    /// In the order in which they were given, and within a folder in natural order.
    std::vector<std::string> paths;
    /// False if their order is only that of their names.
    bool areInGivenOrder = true;
    /// Those of `paths` that hold a final model, and the other checkpoints beside it.
    std::set<std::string> runFolders;
    /// Named like steps, but hidden, as a copy is while it is made. They are not among `paths`.
    std::vector<std::string> hidden;
};

/// The files and folders that may be checkpoints. One folder stands for all that is in it, and so does a run's folder
/// among several paths.
CheckpointPaths checkpointPathsOf(const std::vector<std::string>& given, const std::stop_token& stop);

} // namespace tl::io
