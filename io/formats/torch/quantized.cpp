#include "io/formats/torch/quantized.h"

#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/quant/explained_error.h"
#include "model/quant/packed_codes.h"
#include "model/quant/scaled_codes.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"

#include <fmt/format.h>

namespace tl::io {
namespace {

/// A row holds every channel once, and a tile spans all the rows.
Scaling scalingOfChannels(const Shape& shape, const Quantization& quantization)
{
    const std::uint64_t count = std::max<std::uint64_t>(elementsOf(shape), 1);
    Scaling scaling{
        .matrix = {1, count}, .tile = {1, count}, .scales = quantization.scales, .zeroPoints = quantization.zeroPoints};
    if (quantization.scales.elementCount() == 1) {
        // PyTorch multiplies by a single scale as a float, and by a channel's as a double.
        scaling.scales = castTensor(quantization.scales, DType::F32);
    } else if (elementsOf(shape) != 0) {
        const std::uint64_t stride = rowMajorStrides(shape)[quantization.axis.value()];
        const std::uint64_t rowLength = shape[*quantization.axis] * stride;
        scaling.matrix = {count / rowLength, rowLength};
        scaling.tile = {count / rowLength, stride};
    }
    return scaling;
}

} // namespace

Tensor dequantized(const Tensor& stored, const Shape& shape, TorchType type, const Quantization& quantization)
{
    const std::optional<std::uint64_t> axis = quantization.axis;
    if (axis && *axis >= shape.size())
        throw Error::mismatch("quantization axis", "less than " + std::to_string(shape.size()), std::to_string(*axis));
    const std::uint64_t channels = axis ? shape[*axis] : 1;
    if (channels > limits::auxiliaryValues)
        limits::refuse("quantization channels", limits::auxiliaryValues);
    for (const Tensor* parameters : {&quantization.scales, &quantization.zeroPoints}) {
        if (parameters->elementCount() != channels || isComplex(parameters->dtype))
            throw Error::mismatch("scales and zero points", counted(channels, "real value"),
                                  groupDigits(parameters->elementCount()));
    }

    const std::uint64_t count = elementsOf(shape);
    const unsigned bits = info(type.dtype).bits / type.valuesPerByte;
    const bool sharesBytes = type.valuesPerByte != 1 && count != 0;
    const Tensor codes = sharesBytes ? unpackedRows(stored, {count}, Packing::ofIntegers(bits)) : stored;
    Tensor tensor = scaledTensor(reshapedTensor(codes, shape), scalingOfChannels(shape, quantization));

    const std::string storedAs =
        type.valuesPerByte == 1 ? std::string(info(type.dtype).name) : fmt::format("{} bits", bits);
    tensor.storageNote = fmt::format("quantized per {} as {}", axis ? "channel" : "tensor", storedAs);
    tensor.quantized = std::make_shared<QuantizedForm>(QuantizedForm{.type = fmt::format("INT{}", bits),
                                                                     .bitsPerValue = static_cast<double>(bits),
                                                                     .explainedError = errorOfIntegerCodes(bits),
                                                                     .isListedAsStored = false});
    return tensor;
}

} // namespace tl::io
