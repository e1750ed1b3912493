#pragma once

#include "model/export/export_plan.h"

namespace tl {

/// Notes in the plan whether `sources` include folded weights, and warns of stored parts that a cast has spared.
void noteQuantization(const Checkpoint& source, const TensorList& sources, const ExportOptions& options,
                      ExportPlan& plan);

/// Drops the metadata that describes how the source is stored, and so is not true of real values.
void dropKeysOfQuantizedFile(const Checkpoint& source, ExportPlan& plan);

} // namespace tl
