#pragma once

#include "model/tensor/box_copy.h"
#include "model/tensor/byte_source.h"

namespace tl {

/// Reads runs of a strided tensor in row-major order, with few large reads and cache-sized transposes.
class StridedGather {
public:
    StridedGather(std::span<const std::uint64_t> shape, std::span<const std::uint64_t> strides,
                  std::size_t elementBytes);

    /// `origin` is the byte offset of the tensor's first element.
    void read(const ByteReader& bytes, std::uint64_t origin, std::uint64_t first, std::size_t count,
              std::byte* out) const;

private:
    std::vector<BoxAxis> m_axes;
    std::size_t m_elementBytes;
};

} // namespace tl
