#pragma once

#include "model/export/export_names.h"
#include "model/export/export_plan.h"

namespace tl {

/// Gives a plan that has its tensors the source's metadata, with all that refers to the tensors brought up to date.
void planMetadata(const Checkpoint& source, const ExportOptions& options, const ExportNames& names, ExportPlan& plan);

} // namespace tl
