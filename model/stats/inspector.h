#pragma once

#include "model/stats/cast_loss.h"
#include "model/stats/distribution.h"
#include "model/tensor/checkpoint.h"

#include <array>

namespace tl {

inline constexpr std::array<double, 7> shownQuantiles{0.001, 0.01, 0.25, 0.5, 0.75, 0.99, 0.999};

/// Answers questions about a tensor that someone is looking at, and caches what makes the next answer quick.
/// Errors name the tensor.
class Inspector {
public:
    Inspector(const Tensor& tensor, Reducer& reducer, std::stop_token stop);

    std::shared_ptr<const Distribution> distribution() const;
    /// At `shownQuantiles`; empty if no value is finite.
    std::vector<double> quantiles() const;
    Histogram histogram(const Bins& bins) const;
    std::vector<CastLoss> castLoss(std::span<const DType> targets) const;

private:
    template <class Work>
    auto withPopulation(Work work) const;

    const Tensor& m_tensor;
    Reducer& m_reducer;
    std::stop_token m_stop;
};

/// Over bins that hold the bulk of each, to compare their shapes.
std::vector<Histogram> histogramsOverSharedBins(const TensorList& tensors, Reducer& reducer,
                                                const std::stop_token& stop);

} // namespace tl
