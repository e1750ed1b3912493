#include "model/reduce/random_blocks.h"

#include "model/quant/simd_decoders.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace tl {

RandomBlocks::RandomBlocks(PackedBlocks format, std::size_t blockCount)
    : m_format(format), m_packed(blockCount * format.bytes), m_values(blockCount * format.values)
{
    // A huge value would hide the others in a sum.
    const auto isOrdinary = [](float value) {
        return value == 0 || (std::abs(value) > 1e-8F && std::abs(value) < 1e6F);
    };
    std::mt19937 random(format.type);
    for (std::size_t block = 0; block < blockCount;) {
        const std::span values(&m_values[block * format.values], format.values);
        std::generate_n(&m_packed[block * format.bytes], format.bytes, std::ref(random));
        simd::decodeBlocks(format.type, &m_packed[block * format.bytes], 1, values.data());
        block += std::ranges::all_of(values, isOrdinary) ? 1 : 0;
    }
}

void RandomBlocks::read(std::uint64_t first, std::size_t count, void* out) const
{
    std::copy_n(m_values.data() + first, count, static_cast<float*>(out));
}

void RandomBlocks::readBlocks(std::uint64_t firstBlock, std::size_t count, void* out) const
{
    std::copy_n(m_packed.data() + firstBlock * m_format.bytes, count * m_format.bytes, static_cast<std::uint8_t*>(out));
}

} // namespace tl
