#include "io/formats/torch/quantized.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/tensor_reader.h"

#include <fmt/core.h>

namespace tl::io {
namespace {

class Dequantizer {
public:
    Dequantizer(const Tensor& stored, unsigned valuesPerByte, const Quantization& quantization,
                std::uint64_t channelStride)
        : m_stored(stored),
          m_valuesPerByte(valuesPerByte),
          m_scales(allValues(quantization.scales)),
          m_zeroPoints(allValues(quantization.zeroPoints)),
          m_channelStride(channelStride)
    {
    }

    void operator()(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        const std::vector<double> levels = readLevels(first, count);
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t channel = m_scales.size() == 1 ? 0 : (first + i) / m_channelStride % m_scales.size();
            // PyTorch multiplies by a single scale as a float, and by a channel's as a double.
            const double scale = m_scales.size() == 1 ? static_cast<float>(m_scales[0]) : m_scales[channel];
            reinterpret_cast<float*>(out)[i] = static_cast<float>((levels[i] - m_zeroPoints[channel]) * scale);
        }
    }

private:
    static std::vector<double> allValues(const Tensor& tensor)
    {
        return TensorReader(tensor).readValues(0, tensor.elementCount());
    }

    std::vector<double> readLevels(std::uint64_t first, std::size_t count) const
    {
        if (m_valuesPerByte == 1)
            return m_stored.readValues(first, count);
        const std::size_t skipped = first % m_valuesPerByte;
        const std::size_t bits = 8 / m_valuesPerByte;
        const std::vector<double> bytes =
            m_stored.readValues(first / m_valuesPerByte, divideRoundingUp(skipped + count, m_valuesPerByte));
        std::vector<double> levels(count);
        for (std::size_t i = skipped; i < skipped + count; ++i)
            levels[i - skipped] =
                static_cast<unsigned>(bytes[i / m_valuesPerByte]) >> (i % m_valuesPerByte * bits) & ((1U << bits) - 1);
        return levels;
    }

    TensorReader m_stored;
    unsigned m_valuesPerByte;
    std::vector<double> m_scales;
    std::vector<double> m_zeroPoints;
    std::uint64_t m_channelStride;
};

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

    const std::uint64_t channelStride = axis ? rowMajorStrides(shape)[*axis] : 1;
    Tensor tensor =
        computedTensor(DType::F32, shape, {stored.source, quantization.scales.source, quantization.zeroPoints.source},
                       [=](const CacheScope&) -> ElementFiller {
                           return Dequantizer(stored, type.valuesPerByte, quantization, channelStride);
                       });
    const std::string storedAs =
        type.valuesPerByte == 1 ? std::string(info(type.dtype).name) : fmt::format("{} bits", 8 / type.valuesPerByte);
    tensor.storageNote = fmt::format("quantized per {} as {}", axis ? "channel" : "tensor", storedAs);
    return tensor;
}

} // namespace tl::io
