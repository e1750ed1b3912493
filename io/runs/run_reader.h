#pragma once

#include "model/engine/run_request.h"
#include "model/training/series.h"

#include <functional>

namespace tl::io {

struct RunReadingOptions {
    /// Whether figures in the cache stand in for reading their checkpoints, and whether new ones go there.
    bool recalls = false;
    bool remembers = false;
    /// If more than this would have to be read, only the first steps that the cache has are given.
    std::uint64_t mostBytes = UINT64_MAX;
    /// Hears of the series so far, after each checkpoint that was read.
    std::function<void(const Series&)> listener;
};

/// Reads each checkpoint twice: beside the one before it, and beside the one after. Only those two are open at a time.
Series readRun(const RunRequest& request, const RunReadingOptions& options, Progress& progress,
               const std::stop_token& stop);

} // namespace tl::io
