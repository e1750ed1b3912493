#pragma once

#include "model/tensor/checkpoint.h"

namespace tl {

/// What an export will write, settled before any file is touched.
struct ExportPlan {
    CheckpointPtr source;
    /// In the source's order.
    TensorList tensors;
    std::vector<std::string> warnings;
};

/// Throws if nothing is selected or a selected tensor has no data.
ExportPlan planExport(CheckpointPtr source, TensorList tensors);

} // namespace tl
