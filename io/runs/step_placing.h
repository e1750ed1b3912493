#pragma once

#include "io/runs/run_plan.h"

namespace tl::io {

/// A checkpoint that has opened, and has yet to get its place.
struct RunCandidate {
    PlannedCheckpoint planned;
    std::optional<std::uint64_t> savedStep;
    std::optional<std::uint64_t> namedStep;
    bool hasTrainerState = false;
};

/// Gives each candidate to the plan's steps or to its unplaced checkpoints, and says there what had to be guessed.
void placeCandidates(const std::vector<RunCandidate>& candidates, bool areInGivenOrder, RunPlan& plan);

} // namespace tl::io
