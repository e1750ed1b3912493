#pragma once

#include "model/tensor/element_stream.h"
#include "model/tensor/tensor.h"

namespace tl {

/// A tensor's values as a bag, in the form that is cheapest to read: in storage order, with complex values as
/// F64 magnitudes, and with the repeats of a broadcast and the zeros of a sparse tensor merely counted.
struct Population {
    /// Throws if the tensor's values are unavailable.
    explicit Population(const Tensor& tensor);

    std::unique_ptr<const ElementStream> elements;
    /// How often each of `elements` occurs.
    std::uint64_t repeats = 1;
    std::uint64_t implicitZeros = 0;
};

/// F64 elements multiplied by a power of two.
std::unique_ptr<const ElementStream> scaledStream(const ElementStream& doubles, int exponent);

} // namespace tl
