#pragma once

#include "model/engine/run_request.h"
#include "model/training/series.h"

namespace tl::io {

struct PlannedCheckpoint {
    RunStep place;
    /// Of the tensors that are followed.
    std::string identity;
    std::uint64_t bytes = 0;
    /// For dividing the work: a hash of how those tensors are listed, the size of each, and the files that were opened.
    std::uint64_t listing = 0;
    std::vector<std::uint64_t> tensorBytes;
    std::vector<std::string> files;
};

/// A checkpoint, and the one that it is measured against if there is one.
struct PlannedInterval {
    const PlannedCheckpoint* before = nullptr;
    const PlannedCheckpoint* now = nullptr;

    auto operator<=>(const PlannedInterval&) const = default;
};

/// What the headers of a run's checkpoints tell.
struct RunPlan {
    /// Ascending, without repeats.
    std::vector<PlannedCheckpoint> steps;
    std::vector<PlannedCheckpoint> unplaced;
    /// Has the losses, the notes and the skipped checkpoints so far.
    Series series;

    /// Of the steps, and then of the unplaced checkpoints.
    std::vector<PlannedInterval> intervals() const;
};

/// Opens one checkpoint at a time. Throws if there is none at all.
RunPlan planRun(const RunRequest& request, const std::stop_token& stop);

/// Pieces are joined if that is asked for, or if there is no whole model beside them.
CheckpointPtr openRunCheckpoint(const std::string& path, const RunRequest& request, const std::stop_token& stop);

/// The error as one of the checkpoint at `path`, with the file inside it and the tensor in its cause.
Error faultOfCheckpoint(const Error& error, const std::string& path);

} // namespace tl::io
