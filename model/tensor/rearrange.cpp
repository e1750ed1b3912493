#include "model/tensor/rearrange.h"

#include "model/core/error.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/tensor_reader.h"
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstring>

namespace tl {
namespace {

void requireValues(const Tensor& tensor)
{
    if (!tensor.unavailable.empty())
        throw tensor.blame(Error(tensor.unavailable));
}

Tensor namedAfter(const Tensor& original, Tensor derived)
{
    derived.name = original.name;
    derived.id = newTensorId();
    return derived;
}

/// Swaps the order of equal blocks, keeping the bytes within each.
void reverseBlocks(std::byte* data, std::size_t blocks, std::size_t blockBytes)
{
    for (std::size_t i = 0; i < blocks / 2; ++i)
        std::swap_ranges(data + i * blockBytes, data + (i + 1) * blockBytes, data + (blocks - 1 - i) * blockBytes);
}

} // namespace

Tensor stridedView(const Tensor& tensor)
{
    requireValues(tensor);
    Tensor view = isPacked(tensor.dtype) ? castTensor(tensor, DType::F32) : tensor;
    view.strides = view.effectiveStrides();
    view.storedValues = nullptr;
    return namedAfter(tensor, std::move(view));
}

Tensor permutedTensor(const Tensor& tensor, std::span<const std::size_t> order)
{
    assert(order.size() == tensor.shape.size() && "the order names every axis");
    Tensor view = stridedView(tensor);
    const Shape strides = view.strides;
    for (std::size_t axis = 0; axis < order.size(); ++axis) {
        view.shape[axis] = tensor.shape[order[axis]];
        view.strides[axis] = strides[order[axis]];
    }
    return view;
}

Tensor reshapedTensor(const Tensor& tensor, const Shape& shape)
{
    assert(Tensor{.shape = shape}.elementCount() == tensor.elementCount() && "the values stay the same");
    if (shape == tensor.shape)
        return tensor;
    requireValues(tensor);
    const bool keepsStrides = !tensor.isContiguous() && withoutUnitAxes(shape) == withoutUnitAxes(tensor.shape);
    Tensor view = keepsStrides ? tensor : contiguousTensor(tensor);
    view.shape = shape;
    view.strides.assign(keepsStrides ? shape.size() : 0, 0);
    for (std::size_t axis = 0, from = 0; axis < view.strides.size(); ++axis) {
        if (shape[axis] == 1)
            continue;
        while (tensor.shape[from] == 1)
            ++from;
        view.strides[axis] = tensor.strides[from++];
    }
    return namedAfter(tensor, std::move(view));
}

Shape withoutUnitAxes(Shape shape)
{
    std::erase(shape, 1);
    return shape;
}

Tensor reversedTensor(const Tensor& tensor, std::size_t axis)
{
    assert(axis < tensor.shape.size() && "the tensor has that axis");
    const Tensor view = stridedView(tensor);
    const std::uint64_t size = view.shape[axis];
    const std::uint64_t block = rowMajorStrides(view.shape)[axis];
    const auto prepare = [view, size, block](const CacheScope&) -> ElementFiller {
        return [reader = TensorReader(view), size, block](std::uint64_t first, std::size_t count, std::byte* out) {
            const std::size_t width = elementBytes(reader.dtype());
            for (const std::uint64_t end = first + count; first < end;) {
                // Whole blocks up to the end of the axis at once, or else a part of one block.
                const std::uint64_t index = first / block % size;
                const std::uint64_t within = first % block;
                const std::uint64_t blocks = within != 0 ? 0 : std::min((end - first) / block, size - index);
                const std::uint64_t length = blocks != 0 ? blocks * block : std::min(block - within, end - first);
                const std::uint64_t mirrored = size - index - std::max<std::uint64_t>(blocks, 1);
                reader.read(first - index * block + mirrored * block, length, out);
                reverseBlocks(out, blocks, block * width);
                first += length;
                out += length * width;
            }
        };
    };
    return namedAfter(tensor, computedTensor(view.dtype, view.shape, {view.source}, prepare));
}

Tensor formulaTensor(const Tensor& first, const Tensor* second, Formula formula)
{
    requireValues(first);
    Derivation derivation{.inputs = {first}};
    if (second != nullptr) {
        requireValues(*second);
        derivation.inputs.push_back(reshapedTensor(*second, first.shape));
    }
    derivation.fill = [apply = std::move(formula)](const std::vector<TensorReader>& inputs, std::uint64_t position,
                                                   std::size_t count, std::byte* out) {
        std::vector<double> values = inputs.front().readValues(position, count);
        apply(values, inputs.size() > 1 ? inputs.back().readValues(position, count).data() : nullptr);
        std::memcpy(out, values.data(), count * sizeof(double));
    };
    return namedAfter(first, elementwiseTensor(DType::F64, std::move(derivation)));
}

Tensor realTensor(const Tensor& tensor)
{
    if (!isComplex(tensor.dtype))
        return tensor;
    return formulaTensor(tensor, nullptr, [](std::span<double> parts, const double*) {
        for (std::size_t i = 0; 2 * i < parts.size(); ++i)
            parts[i] = std::hypot(parts[2 * i], parts[2 * i + 1]);
    });
}

} // namespace tl
