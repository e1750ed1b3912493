#pragma once

#include "model/compare/pair_metrics.h"

namespace tl {

/// A tensor that says which places to leave out of a comparison, such as those of padding.
struct Mask {
    const Tensor* tensor = nullptr;
    /// It is of the kind that is added to attention scores, and is very negative where other masks are 0.
    bool isAdditive = false;
    /// How many of its own places it leaves out.
    std::uint64_t hidden = 0;

    bool operator==(const Mask&) const = default;
    bool hidesAll() const { return hidden == tensor->elementCount(); }
    /// Whether a tensor has the mask's axes in order, as [batch, heads, tokens, width] has those of [batch, tokens].
    bool fits(const Tensor& other) const;
    /// Whether it would also fit later axes than it is given, as when there are as many heads as tokens.
    bool fitsInSeveralWays(const Shape& shape) const;
    /// The sides of a pair that it fits, with the same blank on both at each place that it leaves out.
    AlignedPair appliedTo(const AlignedPair& pair) const;
};

/// Reads the tensor's values to tell what kind of mask it is.
Mask readMask(const Tensor& tensor, const std::stop_token& stop);

} // namespace tl
