#pragma once

#include "model/training/series.h"

namespace tl::io {

inline constexpr const char* trainerStateName = "trainer_state.json";

/// What the Trainer of transformers saves beside a checkpoint.
struct TrainerState {
    std::uint64_t step = 0;
    /// Ascending, and without those that are not finite.
    std::vector<LoggedLoss> losses;
    /// The first step whose loss is NaN, infinite or 0, which is how the Trainer logs a NaN.
    std::optional<std::uint64_t> firstBadLoss;
};

/// Throws if it is not one.
TrainerState parseTrainerState(const ByteSource& file);

} // namespace tl::io
