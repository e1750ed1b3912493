#include "io/schemes/grouping.h"

#include "io/base/file_names.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/quant/explained_error.h"
#include "model/tensor/naming.h"
#include "model/tensor/rearrange.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

Tensor scaledF4(const Tensor& packed, std::uint64_t groupLength, const Tensor& scales, Packing::Order order)
{
    requireRank(packed, 2, limits::rank);
    const Shape shape = withLastAxis(packed.shape, packed.shape.back() * info(packed.dtype).bits / 4);
    Scaling scaling = scalingOfGroups(shape, groupLength, scales);
    return scaledTensor(unpackedRows(packed, shape, Packing::ofF4(order)), std::move(scaling));
}

} // namespace

Shape withLastAxis(Shape shape, std::uint64_t length)
{
    shape.back() = length;
    return shape;
}

Scaling scalingOfGroups(const Shape& codes, std::uint64_t groupLength, const Tensor& scales)
{
    requireShape(scales, withLastAxis(codes, divideRoundingUp(codes.back(), groupLength)));
    return {.matrix = {elementsOf(codes) / codes.back(), codes.back()}, .tile = {1, groupLength}, .scales = scales};
}

Scaling scalingOfWhole(const Tensor& codes, const Tensor& scale)
{
    const MatrixSize whole{1, codes.elementCount()};
    return {.matrix = whole, .tile = whole, .scales = requireCount(scale, 1)};
}

std::uint64_t groupLengthOf(const WeightParts& parts, const Tensor& scales, std::uint64_t rowLength,
                            std::uint64_t groupCount, const std::set<std::uint64_t>& statedLengths)
{
    std::set<std::uint64_t> fitting;
    for (const std::uint64_t length : statedLengths) {
        if (length != 0 && divideRoundingUp(rowLength, length) == groupCount)
            fitting.insert(std::min(length, rowLength));
    }
    if (fitting.size() == 1)
        return *fitting.begin();
    if (!statedLengths.empty())
        refusePart(scales, fmt::format("groups of one of the sizes that the configuration gives, in rows of {}",
                                       groupDigits(rowLength)));
    if (rowLength % groupCount != 0)
        throw Error(fmt::format("no configuration gives its group size, and rows of {} make no {} of equal size",
                                groupDigits(rowLength), counted(groupCount, "group")));
    if (groupCount > 1)
        parts.context().warnings.insert("no configuration gives the size of a group, so the shapes decide it");
    return rowLength / groupCount;
}

Tensor scalesAs(DType dtype, const Tensor& scales)
{
    if (scales.dtype != DType::U8 && scales.dtype != dtype)
        refusePart(scales, fmt::format("{} or U8", info(dtype).name));
    Tensor view = scales;
    view.dtype = dtype;
    return view;
}

Tensor adjustedScales(const Tensor& scales, std::function<double(double)> operation)
{
    return formulaTensor(scales, nullptr, [adjust = std::move(operation)](std::span<double> values, const double*) {
        for (double& value : values)
            value = static_cast<float>(adjust(value));
    });
}

Tensor withConv1dUndone(const WeightParts& parts, Tensor weight)
{
    const bool isConv1d = weight.shape.size() == 2 &&
                          mentions("." + parts.name(), {".c_attn.", ".q_attn.", ".c_fc.", ".c_proj."}) &&
                          isOneOf(parts.settings().modelType(), {"gpt2", "openai-gpt", "imagegpt"});
    return isConv1d ? permutedTensor(weight, std::array<std::size_t, 2>{1, 0}) : std::move(weight);
}

FoldedWeight foldBytes(const Tensor& codes, Scaling scaling, unsigned integerBits)
{
    const bool isMicroscaled = scaling.scales.dtype == DType::F8E8M0 && scaling.tile == MatrixSize{1, 32};
    Tensor values = scaledTensor(codes, std::move(scaling));
    if (isInteger(codes.dtype))
        return {std::move(values), fmt::format("INT{}", integerBits), errorOfIntegerCodes(integerBits)};
    return {std::move(values), isMicroscaled ? "MXFP8" : "FP8", errorOfFloatCodes(codes.dtype)};
}

FoldedWeight foldMxfp4(const Tensor& packed, const Tensor& scales)
{
    return {scaledF4(packed, 32, scalesAs(DType::F8E8M0, scales), Packing::Order::LowFirst), "MXFP4",
            errorOfFloatCodes(DType::F4)};
}

FoldedWeight foldNvfp4(const Tensor& packed, const Tensor& scales, Packing::Order order)
{
    return {scaledF4(packed, 16, scales, order), "NVFP4", errorOfFloatCodes(DType::F4)};
}

} // namespace tl::io
