#pragma once

#include "io/runs/step_placing.h"

/// Tells the checkpoints of a run from what else it writes beside them: samples, scores, data and exports.
namespace tl::io {

/// Whether it is a log, a text, a picture or the like, or a folder that has nothing else.
bool holdsNoTensors(const std::string& path, const std::stop_token& stop);

/// Whether it has no step, and is of a format that we do not read, or a folder without any name that we do.
bool isForeignToRun(const std::string& path, const std::stop_token& stop);

/// Whether a step's folder without tensors is a checkpoint that was begun, going by the names of the others.
bool isBegunCheckpoint(const std::string& path, const std::vector<RunCandidate>& checkpoints);

/// Takes out the lone arrays, such as saved predictions, unless there is nothing else. Gives their paths.
std::vector<std::string> dropLoneArrays(std::vector<RunCandidate>& candidates);

} // namespace tl::io
