#include "model/tensor/computed_source.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace tl {
namespace {

class ComputedReader final : public ByteReader {
public:
    ComputedReader(ElementFiller fill, std::size_t width) : m_fill(std::move(fill)), m_width(width) {}

    void read(std::uint64_t offset, std::span<std::byte> out) const override
    {
        const std::size_t skipped = offset % m_width;
        const std::size_t count = divideRoundingUp(skipped + out.size(), m_width);
        const bool isAligned = reinterpret_cast<std::uintptr_t>(out.data()) % m_width == 0;
        if (skipped == 0 && out.size() == count * m_width && isAligned) {
            m_fill(offset / m_width, count, out.data());
            return;
        }
        Scratch scratch;
        std::byte* elements = scratch.take(count * m_width);
        m_fill(offset / m_width, count, elements);
        std::copy_n(elements + skipped, out.size(), out.begin());
    }

private:
    ElementFiller m_fill;
    std::size_t m_width;
};

class ComputedSource : public ByteSource {
public:
    ComputedSource(const Tensor& layout, std::vector<SourcePtr> inputs, FillerFactory factory,
                   std::optional<PackedBlocks> blocks = {})
        : m_size(layout.byteCount()),
          m_width(elementBytes(layout.dtype)),
          m_inputs(std::move(inputs)),
          m_factory(std::move(factory)),
          m_blocks(blocks)
    {
    }

    std::uint64_t size() const override { return m_size; }
    const std::string& file() const override { return m_inputs.front()->file(); }
    std::vector<SourcePtr> inputs() const override { return m_inputs; }
    std::optional<PackedBlocks> blocks() const override { return m_blocks; }

    std::shared_ptr<const ByteReader> open() const override
    {
        return std::make_shared<ComputedReader>(m_factory(cache()), m_width);
    }

private:
    std::uint64_t m_size;
    std::size_t m_width;
    std::vector<SourcePtr> m_inputs;
    FillerFactory m_factory;
    std::optional<PackedBlocks> m_blocks;
};

std::vector<SourcePtr> sourcesOf(const std::vector<Tensor>& tensors)
{
    std::vector<SourcePtr> sources(tensors.size());
    std::ranges::transform(tensors, sources.begin(), &Tensor::source);
    return sources;
}

FillerFactory factoryFor(const std::shared_ptr<const Derivation>& derivation)
{
    return [derivation](const CacheScope&) -> ElementFiller {
        return std::bind_front(derivation->fill,
                               std::vector<TensorReader>(derivation->inputs.begin(), derivation->inputs.end()));
    };
}

class ElementwiseSource final : public ComputedSource {
public:
    ElementwiseSource(const Tensor& layout, const std::shared_ptr<const Derivation>& derivation)
        : ComputedSource(layout, sourcesOf(derivation->inputs), factoryFor(derivation)),
          m_dtype(layout.dtype),
          m_derivation(derivation)
    {
    }

    /// Null for a slice or another view of the source.
    const Derivation* derivationOfWhole(const Tensor& tensor) const
    {
        const bool isWhole = tensor.dtype == m_dtype && tensor.shape == m_derivation->inputs.front().shape &&
                             tensor.isContiguous() && tensor.encoding == Encoding{};
        return isWhole ? m_derivation.get() : nullptr;
    }

private:
    DType m_dtype;
    std::shared_ptr<const Derivation> m_derivation;
};

} // namespace

Tensor computedTensor(DType dtype, Shape shape, std::vector<SourcePtr> inputs, FillerFactory factory,
                      std::optional<PackedBlocks> blocks)
{
    assert(!inputs.empty() && "messages name the first input's file");
    assert(!isPacked(dtype) && "fillers write whole bytes");
    Tensor tensor{.dtype = dtype, .shape = std::move(shape)};
    tensor.validateLayout();
    tensor.attach(std::make_shared<ComputedSource>(tensor, std::move(inputs), std::move(factory), blocks), 0);
    return tensor;
}

Tensor elementwiseTensor(DType dtype, Derivation derivation)
{
    assert(!derivation.inputs.empty() && "the shape is that of the first input");
    assert(std::ranges::all_of(derivation.inputs,
                               [&](const Tensor& input) { return input.shape == derivation.inputs.front().shape; }) &&
           "the inputs are read at the same positions");
    Tensor tensor{.dtype = dtype, .shape = derivation.inputs.front().shape};
    tensor.validateLayout();
    tensor.attach(
        std::make_shared<ElementwiseSource>(tensor, std::make_shared<const Derivation>(std::move(derivation))), 0);
    return tensor;
}

const Derivation* derivationOf(const Tensor& tensor)
{
    const auto* source = dynamic_cast<const ElementwiseSource*>(tensor.source.get());
    return source != nullptr ? source->derivationOfWhole(tensor) : nullptr;
}

Tensor castTensor(const Tensor& tensor, DType dtype)
{
    const auto fill = [dtype](const std::vector<TensorReader>& inputs, std::uint64_t first, std::size_t count,
                              std::byte* out) {
        encode(componentType(dtype), inputs.front().readValues(first, count), out);
    };
    return elementwiseTensor(dtype, {{tensor}, fill});
}

Tensor convertedIntegers(const Tensor& tensor, DType dtype)
{
    assert(isInteger(tensor.dtype) && isInteger(dtype) && "nothing is rounded");
    const auto fill = [dtype](const std::vector<TensorReader>& inputs, std::uint64_t first, std::size_t count,
                              std::byte* out) {
        const auto valueAt = [](const std::byte* element, DType type) {
            const bool isNegative =
                info(type).kind == NumberKind::Signed && element[elementBytes(type) - 1] >= std::byte{0x80};
            std::uint64_t bits = isNegative ? UINT64_MAX : 0;
            std::memcpy(&bits, element, elementBytes(type));
            return std::pair(bits, isNegative);
        };
        const DType from = inputs.front().dtype();
        Scratch scratch;
        std::byte* elements = scratch.take(count * elementBytes(from));
        inputs.front().read(first, count, elements);
        for (std::size_t i = 0; i < count; ++i, out += elementBytes(dtype)) {
            const auto value = valueAt(elements + i * elementBytes(from), from);
            std::memcpy(out, &value.first, elementBytes(dtype));
            if (valueAt(out, dtype) != value || (dtype == DType::Bool && value.first > 1))
                throw Error("it has a value that " + std::string(info(dtype).name) + " cannot hold");
        }
    };
    return elementwiseTensor(dtype, {{tensor}, fill});
}

Tensor contiguousTensor(const Tensor& tensor)
{
    if (tensor.isContiguous())
        return tensor;
    const auto fill = [](const std::vector<TensorReader>& inputs, std::uint64_t first, std::size_t count,
                         std::byte* out) { inputs.front().read(first, count, out); };
    return elementwiseTensor(tensor.dtype, {{tensor}, fill});
}

} // namespace tl
