#include "model/tensor/tensor.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

namespace tl {

std::uint64_t Tensor::elementCount() const
{
    return elementsOf(shape);
}

std::uint64_t Tensor::byteCount() const
{
    return divideRoundingUp(elementCount() * info(dtype).bits, 8);
}

std::string_view Tensor::typeName() const
{
    return quantized && quantized->isListedAsStored ? quantized->type : info(dtype).name;
}

std::uint64_t Tensor::listedBytes() const
{
    return quantized && quantized->isListedAsStored ? storedBytes() : byteCount();
}

std::uint64_t Tensor::storedBytes() const
{
    if (!quantized)
        return byteCount();
    const double bytes = std::round(static_cast<double>(elementCount()) * quantized->bitsPerValue / 8);
    return static_cast<std::uint64_t>(std::min(bytes, 0x1p63));
}

std::uint64_t Tensor::byteSpan() const
{
    if (strides.empty() || elementCount() == 0)
        return byteCount();
    std::uint64_t elements = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        elements = checkedSum(elements, checkedProduct(shape[axis] - 1, strides[axis]));
    return checkedProduct(elements, elementBytes(dtype));
}

Shape Tensor::effectiveStrides() const
{
    return strides.empty() ? rowMajorStrides(shape) : strides;
}

bool Tensor::isContiguous() const
{
    std::uint64_t expected = 1;
    for (std::size_t axis = strides.size(); axis-- > 0; expected *= shape[axis]) {
        if (shape[axis] != 1 && strides[axis] != expected)
            return elementCount() == 0;
    }
    return true;
}

void Tensor::validateLayout() const
{
    if (shape.size() > limits::rank)
        limits::refuse("axes (rank)", limits::rank);
    if (!strides.empty() && strides.size() != shape.size())
        throw Error::mismatch("strides", counted(shape.size(), "value"), std::to_string(strides.size()));
    if (std::ranges::find(shape, 0U) != shape.end())
        return;
    // Leaves room to widen the elements to any dtype.
    std::accumulate(shape.begin(), shape.end(), std::uint64_t{info(DType::C128).bits}, checkedProduct);
    byteSpan();
}

void Tensor::attach(SourcePtr data, std::uint64_t offset)
{
    const std::uint64_t span = byteSpan();
    const std::uint64_t present = data->size() - std::min(offset, data->size());
    if (span > present) {
        markDamaged(fmt::format("truncated: {} of its {} missing", groupDigits(span - present), counted(span, "byte")));
        return;
    }
    if (isContiguous())
        strides = Shape();
    source = std::move(data);
    byteOffset = span == 0 ? 0 : offset;
}

void Tensor::markDamaged(std::string reason)
{
    unavailable = std::move(reason);
    damaged = true;
    source = nullptr;
    storedValues = nullptr;
}

Error Tensor::blame(const Error& error) const
{
    return error.within(source ? source->file() : "", name);
}

std::uint64_t newTensorId()
{
    static std::atomic<std::uint64_t> lastId = 0;
    return ++lastId;
}

std::uint64_t elementsOf(const Shape& shape)
{
    return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies<>());
}

std::vector<std::size_t> axesInOrder(std::size_t rank)
{
    std::vector<std::size_t> axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

Shape rowMajorStrides(const Shape& shape)
{
    Shape strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::uint64_t{1}, std::multiplies<>());
    return strides;
}

Shape columnMajorStrides(const Shape& shape)
{
    Shape strides(shape.size());
    std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), std::uint64_t{1}, std::multiplies<>());
    return strides;
}

Shape unravelIndex(std::uint64_t position, const Shape& shape)
{
    Shape index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0 && position != 0; position /= shape[axis])
        index[axis] = position % shape[axis];
    return index;
}

std::uint64_t ravelIndex(const Shape& index, const Shape& shape)
{
    return std::inner_product(index.begin(), index.end(), rowMajorStrides(shape).begin(), std::uint64_t{0});
}

bool isIndexOf(const Shape& index, const Shape& shape)
{
    return std::ranges::equal(index, shape, std::less<>());
}

Tensor withoutBroadcast(Tensor tensor)
{
    for (std::size_t axis = 0; axis < tensor.strides.size(); ++axis) {
        if (tensor.strides[axis] == 0)
            tensor.shape[axis] = std::min<std::uint64_t>(tensor.shape[axis], 1);
    }
    return tensor;
}

Tensor inStorageOrder(Tensor tensor)
{
    std::vector<std::pair<std::uint64_t, std::uint64_t>> axes;
    axes.reserve(tensor.strides.size());
    for (std::size_t axis = 0; axis < tensor.strides.size(); ++axis)
        axes.emplace_back(tensor.strides[axis], tensor.shape[axis]);
    std::ranges::sort(axes, std::greater<>());
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
        std::tie(tensor.strides[axis], tensor.shape[axis]) = axes[axis];
    return tensor;
}

} // namespace tl
