#pragma once

#include "model/tensor/tensor.h"

#include <functional>

namespace tl {

/// Writes `count` elements from position `first` on. Called from several threads.
using ElementFiller = std::function<void(std::uint64_t first, std::size_t count, std::byte* out)>;
/// Prepares for reading, and may keep costly work in the new source's cache.
using FillerFactory = std::function<ElementFiller(const CacheScope&)>;

/// A contiguous tensor whose elements are worked out from other sources when read, as those of a quantized or a
/// sparse one are. `inputs` is not empty, and `dtype` is not packed.
Tensor computedTensor(DType dtype, Shape shape, std::vector<SourcePtr> inputs, FillerFactory factory);

/// A real tensor rounded to a float dtype, or a complex one to a complex dtype.
Tensor castTensor(const Tensor& tensor, DType dtype);
/// The same values laid out in row-major order.
Tensor contiguousTensor(const Tensor& tensor);

} // namespace tl
