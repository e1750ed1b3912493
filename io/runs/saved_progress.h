#pragma once

#include "model/tensor/checkpoint.h"

#include <optional>

namespace tl::io {

/// What a checkpoint says of how far its training had come.
struct SavedProgress {
    std::optional<std::uint64_t> step;
    /// Absent if it is not finite.
    std::optional<double> loss;
    bool hasBadLoss = false;
};

/// From the plain values that Lightning, DeepSpeed and hand-written loops save beside the weights.
SavedProgress savedProgressOf(const Checkpoint& checkpoint);

} // namespace tl::io
