#pragma once

#include "model/tensor/tensor.h"

#include <optional>

namespace tl {

class Reducer;

/// How much a LoRA changes one weight, and in how many directions.
struct UpdateFigures {
    /// L2, over the finite values.
    double norm = 0;
    /// That of the base weight, if there is one.
    std::optional<double> baseNorm;
    /// Of the scaled product, largest first: one for each unit of the rank. None if a factor is not finite.
    std::vector<double> singularValues;

    /// How many of the singular values it takes to hold 99% of the product's squared norm.
    std::size_t usedRank() const;
};

UpdateFigures measureUpdate(const LoraUpdate& update, Reducer& reducer, const std::stop_token& stop);

/// The largest magnitude among its finite values.
double largestChangeOf(const LoraUpdate& update, Reducer& reducer, const std::stop_token& stop);

} // namespace tl
