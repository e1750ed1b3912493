#include "model/tensor/concatenation.h"

#include "model/tensor/boxes.h"
#include "model/tensor/rearrange.h"

namespace tl {

Tensor concatenatedTensor(const Shape& shape, std::size_t axis, std::uint64_t block, std::vector<PlacedTensor> parts)
{
    // Seen as one block after another, each part is a box.
    const std::uint64_t blocksPerAxis = shape[axis] / block;
    const std::uint64_t blocks = elementsOf({shape.begin(), shape.begin() + static_cast<int>(axis)}) * blocksPerAxis;
    const std::uint64_t inner = rowMajorStrides(shape)[axis];
    std::vector<PlacedBox> boxes;
    boxes.reserve(parts.size());
    for (const auto& [tensor, start] : parts)
        boxes.push_back({stridedView(tensor), {0, start, 0}, {blocks, tensor.shape[axis] / blocksPerAxis, inner}});
    Tensor whole = tensorOfBoxes({blocks, block, inner}, std::move(boxes));
    whole.shape = shape;
    whole.name = parts.front().tensor.name;
    whole.id = newTensorId();
    return whole;
}

} // namespace tl
