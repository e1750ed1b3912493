#pragma once

#include "app/engine/parts/results_folder.h"
#include "io/runs/run_reader.h"

/// The parts of a training run measure its tensors, each at one step. The last run judges them.
namespace tl {

PartOutcome doPart(const RunRequest& run, Part part, const std::string& folder, Progress& progress);

/// For `RunReadingOptions::findKnownPoints`. `listener` hears how much the folder has.
io::KnownPoints takeResults(const io::RunPlan& plan, const std::string& folder, const std::stop_token& stop,
                            const std::function<void(const ResultsUse&)>& listener);

} // namespace tl
