#pragma once

#include "io/formats/torch/torch_types.h"
#include "model/tensor/tensor.h"

namespace tl::io {

/// A value is `(stored - zero point) * scale`.
struct Quantization {
    /// One each, or one per position along `axis`.
    Tensor scales;
    Tensor zeroPoints;
    std::optional<std::uint64_t> axis;
};

/// The real values, as F32. Where values share bytes, `stored` is those bytes in a flat list.
Tensor dequantized(const Tensor& stored, const Shape& shape, TorchType type, const Quantization& quantization);

} // namespace tl::io
