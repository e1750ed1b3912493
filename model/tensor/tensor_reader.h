#pragma once

#include "model/tensor/element_stream.h"
#include "model/tensor/strided_gather.h"
#include "model/tensor/tensor.h"

#include <optional>

namespace tl {

class ReadAhead;

/// A tensor's elements in row-major order. The one place that knows about strides, byte order and packing.
class TensorReader final : public ElementStream {
public:
    /// Throws if the tensor has no data.
    explicit TensorReader(const Tensor& tensor);

    DType dtype() const override { return m_dtype; }
    std::uint64_t size() const override { return m_size; }
    void read(std::uint64_t first, std::size_t count, void* out) const override;
    std::optional<PackedBlocks> blocks() const override { return m_blocks; }
    void readBlocks(std::uint64_t firstBlock, std::size_t count, void* out) const override;

    /// Decoded values, two to a complex element.
    std::vector<double> readValues(std::uint64_t first, std::size_t count) const;
    /// The bytes of a dense little-endian copy, with packed elements left packed. The range holds whole elements.
    /// It is meant for going from front to back, and reads a large permuted tensor far ahead.
    void readDense(std::uint64_t offset, std::span<std::byte> out) const;

private:
    void readNibbles(std::uint64_t first, std::size_t count, std::byte* out) const;
    void undoEncoding(std::span<std::byte> elements) const;

    DType m_dtype;
    Encoding m_encoding;
    std::uint64_t m_size;
    std::uint64_t m_origin;
    std::shared_ptr<const ByteReader> m_bytes;
    std::optional<StridedGather> m_gather;
    std::shared_ptr<ReadAhead> m_readAhead;
    std::optional<PackedBlocks> m_blocks;
    std::shared_ptr<const ByteReader> m_blockBytes;
};

} // namespace tl
