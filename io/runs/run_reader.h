#pragma once

#include "io/runs/run_plan.h"

#include <functional>

namespace tl::io {

/// What other processes have measured, for each tensor that is followed.
using KnownPoints = std::map<PlannedInterval, std::vector<std::optional<StepPoint>>>;

struct RunReadingOptions {
    /// Whether figures in the cache stand in for reading their checkpoints, and whether new ones go there.
    bool recalls = false;
    bool remembers = false;
    /// If more than this would have to be read, only the first steps that the cache has are given.
    std::uint64_t mostBytes = UINT64_MAX;
    /// Hears of the series so far, after each checkpoint that was read.
    std::function<void(const Series&)> listener;
    /// Is asked once, before anything is read.
    std::function<KnownPoints(const RunPlan&)> findKnownPoints;
};

/// Reads each checkpoint twice: beside the one before it, and beside the one after. Only those two are open at a time.
Series readRun(const RunRequest& request, const RunReadingOptions& options, Progress& progress,
               const std::stop_token& stop);

/// A point for each tensor that is followed. Those that are not wanted are empty.
std::vector<StepPoint> measureSomeOf(PlannedInterval interval, const RunRequest& request,
                                     const std::function<bool(std::size_t)>& isWanted, Progress& progress);

} // namespace tl::io
