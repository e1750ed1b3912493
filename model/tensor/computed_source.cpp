#include "model/tensor/computed_source.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>

namespace tl {
namespace {

class ComputedReader final : public ByteReader {
public:
    ComputedReader(ElementFiller fill, std::size_t width) : m_fill(std::move(fill)), m_width(width) {}

    void read(std::uint64_t offset, std::span<std::byte> out) const override
    {
        const std::size_t skipped = offset % m_width;
        const std::size_t count = divideRoundingUp(skipped + out.size(), m_width);
        Scratch scratch;
        std::byte* elements = scratch.take(count * m_width);
        m_fill(offset / m_width, count, elements);
        std::copy_n(elements + skipped, out.size(), out.begin());
    }

private:
    ElementFiller m_fill;
    std::size_t m_width;
};

class ComputedSource final : public ByteSource {
public:
    ComputedSource(const Tensor& layout, std::vector<SourcePtr> inputs, FillerFactory factory)
        : m_size(layout.byteCount()),
          m_width(elementBytes(layout.dtype)),
          m_inputs(std::move(inputs)),
          m_factory(std::move(factory))
    {
    }

    std::uint64_t size() const override { return m_size; }
    const std::string& file() const override { return m_inputs.front()->file(); }
    std::vector<SourcePtr> inputs() const override { return m_inputs; }

    std::shared_ptr<const ByteReader> open() const override
    {
        return std::make_shared<ComputedReader>(m_factory(cache()), m_width);
    }

private:
    std::uint64_t m_size;
    std::size_t m_width;
    std::vector<SourcePtr> m_inputs;
    FillerFactory m_factory;
};

} // namespace

Tensor computedTensor(DType dtype, Shape shape, std::vector<SourcePtr> inputs, FillerFactory factory)
{
    Tensor tensor{.dtype = dtype, .shape = std::move(shape)};
    tensor.validateLayout();
    tensor.attach(std::make_shared<ComputedSource>(tensor, std::move(inputs), std::move(factory)), 0);
    return tensor;
}

Tensor castTensor(const Tensor& tensor, DType dtype)
{
    return computedTensor(dtype, tensor.shape, {tensor.source}, [tensor, dtype](const CacheScope&) -> ElementFiller {
        return [reader = TensorReader(tensor), dtype](std::uint64_t first, std::size_t count, std::byte* out) {
            encode(componentType(dtype), reader.readValues(first, count), out);
        };
    });
}

Tensor contiguousTensor(const Tensor& tensor)
{
    if (tensor.isContiguous())
        return tensor;
    return computedTensor(tensor.dtype, tensor.shape, {tensor.source}, [tensor](const CacheScope&) -> ElementFiller {
        return [reader = TensorReader(tensor)](std::uint64_t first, std::size_t count, std::byte* out) {
            reader.read(first, count, out);
        };
    });
}

} // namespace tl
