#pragma once

#include "model/export/export_plan.h"

namespace tl {

class Reducer;

/// Reads the tensors, and tells of NaN, of values that the cast ruins, and of data that fails its checksum.
/// What it finds stays in the cache, so another plan for the same tensors reads only for a cast that is new.
std::vector<std::string> valueWarnings(const ExportPlan& plan, Reducer& reducer, const std::stop_token& stop);

} // namespace tl
