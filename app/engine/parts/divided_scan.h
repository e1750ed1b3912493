#pragma once

#include "app/engine/parts/results_folder.h"

namespace tl {

/// The work of `stats` or `check`. Their parts measure alike, so that either command, and the window, can take the
/// results.
struct DividedScan {
    const Checkpoint& checkpoint;
    const TensorList& tensors;
    /// 0 where any histogram, or none, will do.
    std::uint32_t bins = 0;
    /// As typed. The tensors are sliced already.
    std::string slice;
    bool verifiesChecksums = false;
};

PartOutcome doPart(const DividedScan& work, Part part, const std::string& folder, Reducer& reducer, Progress& progress);

struct TakenScan {
    KnownScan known;
    ResultsUse use;
};

TakenScan takeResults(const DividedScan& work, const std::string& folder, const std::stop_token& stop);

} // namespace tl
