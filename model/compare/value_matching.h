#pragma once

#include "model/tensor/checkpoint.h"
#include <stop_token>

namespace tl {

struct ValueMatch {
    const Tensor* a;
    const Tensor* b;
    /// Relative, between samples of the two.
    double distance;
};

/// Pairs tensors of one shape, the nearest first, in A's order. Of equally near ones it takes that at the most similar
/// place in the order. It reads a sample of each.
std::vector<ValueMatch> matchByValues(const TensorList& a, const TensorList& b, const std::stop_token& stop);

} // namespace tl
