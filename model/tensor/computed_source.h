#pragma once

#include "model/tensor/tensor.h"

#include <functional>

namespace tl {

class TensorReader;

/// Writes `count` elements from position `first` on. Called from several threads.
using ElementFiller = std::function<void(std::uint64_t first, std::size_t count, std::byte* out)>;
/// Prepares for reading, and may keep costly work in the new source's cache.
using FillerFactory = std::function<ElementFiller(const CacheScope&)>;

/// A contiguous tensor whose elements are worked out from other sources when read, as those of a quantized or a
/// sparse one are. `inputs` is not empty, and `dtype` is not packed.
Tensor computedTensor(DType dtype, Shape shape, std::vector<SourcePtr> inputs, FillerFactory factory,
                      std::optional<PackedBlocks> blocks = {});

/// How each element of a tensor follows from the elements at the same position of others.
struct Derivation {
    /// Not empty, and all of one shape.
    std::vector<Tensor> inputs;
    /// As an `ElementFiller` that is given a reader for each input.
    std::function<void(const std::vector<TensorReader>&, std::uint64_t first, std::size_t count, std::byte* out)> fill;
};

/// A computed tensor that remembers its derivation, so that it can be read in whatever order suits its inputs.
Tensor elementwiseTensor(DType dtype, Derivation derivation);
/// Null unless the tensor is as `elementwiseTensor` made it.
const Derivation* derivationOf(const Tensor& tensor);

/// A real tensor rounded to a float dtype, or a complex one to a complex dtype.
Tensor castTensor(const Tensor& tensor, DType dtype);
/// An integer tensor in another integer dtype. Reading it throws at a value which that cannot hold.
Tensor convertedIntegers(const Tensor& tensor, DType dtype);
/// The same values laid out in row-major order.
Tensor contiguousTensor(const Tensor& tensor);

} // namespace tl
