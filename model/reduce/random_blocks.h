#pragma once

#include "model/tensor/element_stream.h"

#include <vector>

namespace tl {

/// Seeded random GGUF blocks with ordinary values, to test a decoder with.
class RandomBlocks final : public ElementStream {
public:
    RandomBlocks(PackedBlocks format, std::size_t blockCount);

    DType dtype() const override { return DType::F32; }
    std::uint64_t size() const override { return m_values.size(); }
    void read(std::uint64_t first, std::size_t count, void* out) const override;
    std::optional<PackedBlocks> blocks() const override { return m_format; }
    void readBlocks(std::uint64_t firstBlock, std::size_t count, void* out) const override;

private:
    PackedBlocks m_format;
    std::vector<std::uint8_t> m_packed;
    std::vector<float> m_values;
};

} // namespace tl
