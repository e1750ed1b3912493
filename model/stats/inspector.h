#pragma once

#include "model/stats/cast_loss.h"
#include "model/stats/distribution.h"
#include "model/tensor/checkpoint.h"

#include <array>

namespace tl {

/// Answers questions about a tensor that someone is looking at, and caches what makes the next answer quick.
/// Errors name the tensor.
class Inspector {
public:
    Inspector(const Tensor& tensor, Reducer& reducer, std::stop_token stop);

    std::shared_ptr<const Distribution> distribution() const;
    /// At `shownQuantiles`; empty if no value is finite.
    std::vector<double> quantiles() const;
    /// The finite values within a few deviations of the mean, to compare the shapes of histograms by.
    ValueRange bulk() const;
    Histogram histogram(const Bins& bins) const;
    std::vector<CastLoss> castLoss(std::span<const DType> targets) const;

private:
    template <class Work>
    auto withPopulation(Work work) const;

    const Tensor& m_tensor;
    Reducer& m_reducer;
    std::stop_token m_stop;
};

} // namespace tl
