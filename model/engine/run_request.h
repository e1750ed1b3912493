#pragma once

#include "model/tensor/selection.h"

namespace tl {

/// Which run to follow, and what of it.
struct RunRequest {
    /// A run's folder, or its checkpoints.
    std::vector<std::string> paths;
    Selection selection;
    Reading reading;
};

} // namespace tl
