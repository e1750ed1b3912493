#pragma once

#include "model/tensor/tensor.h"

namespace tl {

/// The tensors of a LoRA for one module.
struct LoraModule {
    /// As the adapter names it.
    std::string name;
    /// [rows, rank, 1…] and [rank, columns…].
    Tensor up;
    Tensor down;
    double scale = 1;
    /// A DoRA's norm for each row of the product. Null for a plain LoRA.
    std::shared_ptr<const Tensor> magnitudes;

    /// Throws unless the factors can be read and multiplied.
    void validate() const;
    std::uint64_t rank() const { return down.shape.front(); }
    /// With the axes of a convolution's kernel, if it has any.
    Shape productShape() const;
};

/// The scaled product, which is worked out when it is read.
std::shared_ptr<const LoraUpdate> updateOf(const LoraModule& module);

/// The weight with the product added, as F32, with its `update`. `base` has the shape of the product, or of its
/// transpose if that `isTransposed`.
Tensor mergedWeight(const Tensor& base, const LoraModule& module, bool isTransposed);

} // namespace tl
