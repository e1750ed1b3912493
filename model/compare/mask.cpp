#include "model/compare/mask.h"

#include "model/compare/paired_values.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <atomic>

namespace tl {
namespace {

/// Swin's masks add this, and most others far less. It is also what PyTorch's labels hold at padding.
constexpr double mildestAdditiveMask = -100;

bool hidesPlace(double maskValue, bool isAdditive)
{
    return isAdditive ? maskValue <= mildestAdditiveMask : maskValue == 0;
}

/// The mask's shape with a 1 for each axis of the tensor that it lacks.
std::optional<Shape> maskShapeWithin(const Shape& mask, const Shape& tensor)
{
    const Shape wanted = withoutUnitAxes(mask);
    Shape spread(tensor.size(), 1);
    std::size_t matched = 0;
    for (std::size_t axis = 0; axis < tensor.size() && matched < wanted.size(); ++axis) {
        // The last axis holds features, even where it happens to be as long as the sequence.
        const bool mayMatch = axis + 1 < tensor.size() || withoutUnitAxes(tensor) == wanted;
        if (tensor[axis] == wanted[matched] && mayMatch)
            spread[axis] = wanted[matched++];
    }
    return matched == wanted.size() && matched != 0 ? std::optional(spread) : std::nullopt;
}

Tensor repeatedOver(const Shape& shape, const Tensor& mask)
{
    Tensor repeated = stridedView(reshapedTensor(realTensor(mask), maskShapeWithin(mask.shape, shape).value()));
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        repeated.strides[axis] = repeated.shape[axis] == 1 ? 0 : repeated.strides[axis];
    repeated.shape = shape;
    return repeated;
}

Tensor withNanWhereHidden(const Tensor& tensor, const Tensor& mask, bool isAdditive)
{
    return formulaTensor(realTensor(tensor), &mask, [isAdditive](std::span<double> values, const double* maskValues) {
        for (double& value : values)
            value = hidesPlace(*maskValues++, isAdditive) ? NAN : value;
    });
}

Tensor withZeroWhereHidden(const Tensor& tensor, const Tensor& mask, bool isAdditive)
{
    const auto fill = [isAdditive](const std::vector<TensorReader>& inputs, std::uint64_t first, std::size_t count,
                                   std::byte* out) {
        const std::size_t width = elementBytes(inputs[0].dtype());
        inputs[0].read(first, count, out);
        for (const double maskValue : inputs[1].readValues(first, count)) {
            if (hidesPlace(maskValue, isAdditive))
                std::fill_n(out, width, std::byte{0});
            out += width;
        }
    };
    const Tensor unpacked = stridedView(tensor);
    Tensor masked = elementwiseTensor(unpacked.dtype, {{unpacked, mask}, fill});
    masked.name = tensor.name;
    masked.id = newTensorId();
    return masked;
}

} // namespace

bool Mask::fits(const Tensor& other) const
{
    return other.name != tensor->name && !isComplex(other.dtype) && maskShapeWithin(tensor->shape, other.shape);
}

bool Mask::fitsInSeveralWays(const Shape& shape) const
{
    const std::optional<Shape> earliest = maskShapeWithin(tensor->shape, shape);
    if (!earliest || withoutUnitAxes(shape) == withoutUnitAxes(tensor->shape))
        return false;
    // With all the axes reversed but that of the features, the same search finds the latest ones.
    Shape reversed = shape;
    std::reverse(reversed.begin(), reversed.end() - 1);
    Shape latest = maskShapeWithin({tensor->shape.rbegin(), tensor->shape.rend()}, reversed).value();
    std::reverse(latest.begin(), latest.end() - 1);
    return latest != *earliest;
}

AlignedPair Mask::appliedTo(const AlignedPair& pair) const
{
    const Tensor repeated = repeatedOver(pair.a.shape, *tensor);
    // Only floats have NaN, and no float holds every 64-bit integer or a complex number.
    const bool keepsDtypes = isWideInteger(pair.a.dtype) || isWideInteger(pair.b.dtype) || isComplex(pair.b.dtype);
    const auto blank = keepsDtypes ? withZeroWhereHidden : withNanWhereHidden;
    return {blank(pair.a, repeated, isAdditive), blank(pair.b, repeated, isAdditive), true};
}

Mask readMask(const Tensor& tensor, const std::stop_token& stop)
{
    if (!tensor.unavailable.empty())
        throw tensor.blame(Error(tensor.unavailable));
    std::atomic<std::uint64_t> zeros = 0;
    std::atomic<std::uint64_t> veryNegative = 0;
    everyPiece({realTensor(tensor)}, stop, [&](const Piece& piece) {
        zeros += std::ranges::count_if(piece.front(), [](double value) { return hidesPlace(value, false); });
        veryNegative += std::ranges::count_if(piece.front(), [](double value) { return hidesPlace(value, true); });
        return true;
    });
    if (veryNegative != 0)
        return {.tensor = &tensor, .isAdditive = true, .hidden = veryNegative};
    return {.tensor = &tensor, .hidden = zeros};
}

} // namespace tl
