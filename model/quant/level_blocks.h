#pragma once

#include "model/quant/block.h"

// The types whose codes of 4 bits choose among unevenly spaced levels.
// NOLINTBEGIN(modernize-avoid-c-arrays, readability-identifier-naming): the names are ggml's.
namespace tl::blocks {

template <class SomeBlock>
TL_HOST_DEVICE void lookUpNonLinearLevels(SomeBlock& block)
{
    const std::int8_t levels[16]{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
    block.lookUpCodes(levels);
}

/// Twice the values of F4, which makes them whole. The scale is halved to match.
template <class SomeBlock>
TL_HOST_DEVICE void lookUpDoubledF4(SomeBlock& block)
{
    const std::int8_t levels[16]{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
    block.lookUpCodes(levels);
}

struct IQ4_NL : Block<32, 18, 32> {
    static constexpr const char* name = "IQ4_NL";
    static constexpr std::uint32_t id = 20;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        scales[0] = halfAt(in);
        unpackFields<4, 16, 32>(in + 2, codes);
        lookUpNonLinearLevels(*this);
    }
};

struct IQ4_XS : Block<256, 136, 32> {
    static constexpr const char* name = "IQ4_XS";
    static constexpr std::uint32_t id = 23;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        std::int8_t highOfScale[groupCount];
        std::int8_t lowOfScale[groupCount];
        unpackFields<2, 1, groupCount>(in + 2, highOfScale);
        unpackFields<4, 1, groupCount>(in + 4, lowOfScale);
        const float scale = halfAt(in);
        for (int group = 0; group < groupCount; ++group)
            scales[group] = scale * static_cast<float>(lowOfScale[group] + 16 * highOfScale[group] - 32);
        unpackFields<4, 16, 256>(in + 8, codes);
        lookUpNonLinearLevels(*this);
    }
};

/// As in ggml, the largest exponent is a power of two like the others, and not NaN.
struct MXFP4 : Block<32, 17, 32> {
    static constexpr const char* name = "MXFP4";
    static constexpr std::uint32_t id = 39;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        const std::uint32_t exponent = in[0];
        scales[0] = floatOfBits(exponent < 2 ? 1U << (21 + exponent) : (exponent - 1) << 23);
        unpackFields<4, 16, 32>(in + 1, codes);
        lookUpDoubledF4(*this);
    }
};

/// As in ggml, a scale has no sign, and the pattern of NaN stands for 0.
struct NVFP4 : Block<64, 36, 16> {
    static constexpr const char* name = "NVFP4";
    static constexpr std::uint32_t id = 40;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        for (int group = 0; group < groupCount; ++group) {
            // Moved into an F16, an E4M3 is 256 times too small.
            const std::uint32_t pattern = in[group] == 0x7F ? 0 : in[group] & 0x7F;
            scales[group] = 128 * floatOfHalf(pattern << 7);
        }
        unpackFields<4, 8, 64>(in + 4, codes);
        lookUpDoubledF4(*this);
    }
};

} // namespace tl::blocks
// NOLINTEND(modernize-avoid-c-arrays, readability-identifier-naming)
