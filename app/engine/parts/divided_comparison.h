#pragma once

#include "app/engine/parts/results_folder.h"

/// The parts of a comparison only measure its pairs. The last run infers the precision, judges and explains.
namespace tl {

PartOutcome doPart(const Comparison& paired, Part part, const std::string& folder, Reducer& reducer,
                   Progress& progress);

struct TakenPairs {
    KnownPairs known;
    ResultsUse use;
};

TakenPairs takeResults(const Comparison& paired, const std::string& folder, const std::stop_token& stop);

} // namespace tl
