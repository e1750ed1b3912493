#pragma once

#include "model/runtime/progress.h"
#include "model/tensor/tensor.h"

#include <optional>

namespace tl {

/// One tensor at one step of a run. The numbers are over its finite values, and are absent where there are none.
struct StepPoint {
    /// False if the checkpoint lacks the tensor.
    bool isPresent = false;
    std::uint64_t nan = 0;
    std::uint64_t inf = 0;
    /// L2.
    std::optional<double> norm;
    std::optional<double> maxAbs;
    /// The norm of its change since the checkpoint before, over the places that are finite in both.
    std::optional<double> distance;
    /// The norm that it had in those places.
    std::optional<double> normBefore;

    /// The change as a share of what was there. Absent if that was 0.
    std::optional<double> update() const
    {
        return distance && normBefore > 0 ? std::optional(*distance / *normBefore) : std::nullopt;
    }
};

/// Reads each of the two tensors once, side by side. `before` is null if there is none, and otherwise has the shape of
/// `now`. Both are of real dtypes.
StepPoint measureStep(const Tensor& now, const Tensor* before, Progress& progress, const std::stop_token& stop);

} // namespace tl
