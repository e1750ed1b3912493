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

struct ValueMatching {
    std::vector<ValueMatch> matches;
    /// One for each tensor that was left alone because it could not be read.
    std::vector<Error> errors;
    /// One for each shape of which there were too many tensors to try all pairs.
    std::vector<std::string> warnings;
};

/// Pairs tensors of one shape, the nearest first, in A's order. Of equally near ones it takes that at the most similar
/// place in the order. It reads a sample of each. Among very many of one shape, it pairs those with equal samples.
ValueMatching matchByValues(const TensorList& a, const TensorList& b, const std::stop_token& stop);

} // namespace tl
