#pragma once

#include "model/tensor/tensor.h"
#include <stop_token>

namespace tl {

/// A few runs of a tensor's values, at places that depend only on how many it has.
struct ValueSample {
    std::vector<float> values;
    /// The sum of the squares of the finite values about their mean. Very few values are taken about 0.
    double spread = 0;

    bool isConstant() const;
    /// A key under which equal samples meet, NaN included.
    std::string_view bytes() const;
};

// Distances between samples. Unrelated ones are about 1.4 apart, whatever their mean.

/// Computing in F32 explains this much.
inline constexpr double exactDistance = 1e-4;
/// Computing in 16 bits explains this much.
inline constexpr double roundingDistance = 0.05;
/// The same tensor some way after a bug is still this near.
inline constexpr double relatedDistance = 0.7;

/// Throws if the tensor cannot be read.
ValueSample sampleOf(const Tensor& tensor);

/// For samples of tensors of one size. Anything above `limit` comes out as infinity, and costs less.
double distanceBetween(const ValueSample& a, const ValueSample& b, double limit = relatedDistance);

struct NearSamples {
    /// Positions in the two lists.
    std::size_t a;
    std::size_t b;
    double distance;
    /// Both lists have these values several times, so only the order has chosen the partner.
    bool isTied;
};

/// For each sample of either list its nearest in the other, if that is within `limit`. Equal samples are taken in
/// order. Long lists are searched by hashing, at about linear cost, which can miss a pair that is not very near.
std::vector<NearSamples> nearestSamples(const std::vector<const ValueSample*>& a,
                                        const std::vector<const ValueSample*>& b, double limit,
                                        const std::stop_token& stop);

} // namespace tl
