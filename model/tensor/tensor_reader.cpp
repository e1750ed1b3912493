#include "model/tensor/tensor_reader.h"

#include "model/core/arithmetic.h"
#include "model/core/limits.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include "model/tensor/read_ahead.h"

#include <algorithm>
#include <bit>

namespace tl {
namespace {

static_assert(std::endian::native == std::endian::little, "Elements are handed on in little-endian order");

void negate(DType dtype, std::span<std::byte> number)
{
    if (!isInteger(dtype)) {
        number.back() ^= std::byte{0x80};
        return;
    }
    unsigned carry = 1;
    for (std::byte& byte : number) {
        carry += std::to_integer<unsigned>(~byte);
        byte = static_cast<std::byte>(carry);
        carry >>= 8;
    }
}

} // namespace

TensorReader::TensorReader(const Tensor& tensor)
    : m_dtype(tensor.dtype), m_encoding(tensor.encoding), m_size(tensor.elementCount()), m_origin(tensor.byteOffset)
{
    if (!tensor.source)
        throw Error(tensor.unavailable);
    const bool expands = tensor.storedValues || tensor.byteCount() > tensor.byteSpan();
    if (expands && m_size > limits::expandedElements)
        limits::refuse("values expanded from fewer stored ones", limits::expandedElements);
    m_bytes = tensor.source->open();
    if (!tensor.isContiguous())
        m_gather.emplace(tensor.shape, tensor.strides, elementBytes(m_dtype));
    constexpr std::uint64_t mostBytesReadDirectly = 1 << 20;
    if (tensor.byteCount() > mostBytesReadDirectly && isPermuted(tensor))
        m_readAhead = std::make_shared<ReadAhead>(tensor);
    const std::optional<PackedBlocks> packed = tensor.source->blocks();
    if (packed && !m_gather && m_dtype == DType::F32 && m_encoding == Encoding{} &&
        m_origin % (packed->values * sizeof(float)) == 0) {
        m_blocks = packed;
        m_blockBytes = tensor.source->inputs().front()->open();
    }
}

void TensorReader::readBlocks(std::uint64_t firstBlock, std::size_t count, void* out) const
{
    const PackedBlocks& packed = m_blocks.value();
    const std::uint64_t skipped = m_origin / (packed.values * sizeof(float));
    m_blockBytes->read((skipped + firstBlock) * packed.bytes, {static_cast<std::byte*>(out), count * packed.bytes});
}

void TensorReader::read(std::uint64_t first, std::size_t count, void* out) const
{
    if (info(m_dtype).kind == NumberKind::Opaque)
        throw Error("the values of " + std::string(info(m_dtype).name) + " cannot be decoded");
    const std::span elements(static_cast<std::byte*>(out), count * elementBytes(m_dtype));
    if (count == 0)
        return;
    if (isPacked(m_dtype))
        readNibbles(first, count, elements.data());
    else if (m_gather)
        m_gather->read(*m_bytes, m_origin, first, count, elements.data());
    else
        m_bytes->read(m_origin + first * elementBytes(m_dtype), elements);
    if (m_encoding != Encoding{})
        undoEncoding(elements);
}

std::vector<double> TensorReader::readValues(std::uint64_t first, std::size_t count) const
{
    Scratch scratch;
    std::byte* elements = scratch.take(count * elementBytes(m_dtype));
    read(first, count, elements);
    std::vector<double> values(isComplex(m_dtype) ? 2 * count : count);
    decode(m_dtype, elements, count, values.data());
    return values;
}

void TensorReader::readDense(std::uint64_t offset, std::span<std::byte> out) const
{
    if (isPacked(m_dtype))
        m_bytes->read(m_origin + offset, out);
    else if (m_readAhead)
        m_readAhead->read(offset, out);
    else
        read(offset / elementBytes(m_dtype), out.size() / elementBytes(m_dtype), out.data());
}

void TensorReader::readNibbles(std::uint64_t first, std::size_t count, std::byte* out) const
{
    const std::size_t skipped = first % 2;
    std::vector<std::byte> packed(divideRoundingUp(skipped + count, 2));
    m_bytes->read(m_origin + first / 2, packed);
    for (std::size_t i = skipped; i < skipped + count; ++i)
        *out++ = packed[i / 2] >> (i % 2 * 4) & std::byte{0x0F};
}

void TensorReader::undoEncoding(std::span<std::byte> elements) const
{
    const DType component = componentType(m_dtype);
    const std::size_t width = elementBytes(component);
    for (std::size_t i = 0; i * width < elements.size(); ++i) {
        const std::span number = elements.subspan(i * width, width);
        if (m_encoding.bigEndian)
            std::ranges::reverse(number);
        const bool conjugate = m_encoding.conjugated && isComplex(m_dtype) && i % 2 == 1;
        if (m_encoding.negated != conjugate)
            negate(component, number);
    }
}

} // namespace tl
