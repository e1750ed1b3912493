#pragma once

#include "model/quant/block.h"

// The K types, whose blocks of 256 values have small integer scales under one F16 scale.
// NOLINTBEGIN(modernize-avoid-c-arrays, readability-identifier-naming): the names are ggml's.
namespace tl::blocks {

struct Q2_K : Block<256, 84, 16, Offsets::PerGroup> {
    static constexpr const char* name = "Q2_K";
    static constexpr std::uint32_t id = 10;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        unpackFields<2, 32, 256>(in + 16, codes);
        const float scale = halfAt(in + 80);
        const float offset = -halfAt(in + 82);
        for (int group = 0; group < groupCount; ++group) {
            scales[group] = scale * static_cast<float>(in[group] & 15);
            offsets[group] = offset * static_cast<float>(in[group] >> 4);
        }
    }
};

struct Q3_K : Block<256, 110, 16> {
    static constexpr const char* name = "Q3_K";
    static constexpr std::uint32_t id = 11;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        std::int8_t high[256];
        unpackFields<1, 32, 256>(in, high);
        unpackFields<2, 32, 256>(in + 32, codes);
        addHighParts(high, 4, -4);

        std::int8_t lowOfScale[groupCount];
        std::int8_t highOfScale[groupCount];
        unpackFields<4, 8, groupCount>(in + 96, lowOfScale);
        unpackFields<2, 4, groupCount>(in + 104, highOfScale);
        const float scale = halfAt(in + 108);
        for (int group = 0; group < groupCount; ++group)
            scales[group] = scale * static_cast<float>(lowOfScale[group] + 16 * highOfScale[group] - 32);
    }
};

/// The 16 bytes that Q4_K and Q5_K begin with: two F16 factors, and eight scales and eight offsets of 6 bits.
TL_HOST_DEVICE inline void unpackSixBitScales(Bytes in, float* scales, float* offsets)
{
    const float scale = halfAt(in);
    const float offset = -halfAt(in + 2);
    Bytes packed = in + 4;
    for (int i = 0; i < 4; ++i) {
        scales[i] = scale * static_cast<float>(packed[i] & 63);
        offsets[i] = offset * static_cast<float>(packed[i + 4] & 63);
        scales[i + 4] = scale * static_cast<float>((packed[i + 8] & 15) + 16 * (packed[i] >> 6));
        offsets[i + 4] = offset * static_cast<float>((packed[i + 8] >> 4) + 16 * (packed[i + 4] >> 6));
    }
}

struct Q4_K : Block<256, 144, 32, Offsets::PerGroup> {
    static constexpr const char* name = "Q4_K";
    static constexpr std::uint32_t id = 12;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        unpackSixBitScales(in, scales, offsets);
        unpackFields<4, 32, 256>(in + 16, codes);
    }
};

struct Q5_K : Block<256, 176, 32, Offsets::PerGroup> {
    static constexpr const char* name = "Q5_K";
    static constexpr std::uint32_t id = 13;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        std::int8_t high[256];
        unpackSixBitScales(in, scales, offsets);
        unpackFields<1, 32, 256>(in + 16, high);
        unpackFields<4, 32, 256>(in + 48, codes);
        addHighParts(high, 16, 0);
    }
};

struct Q6_K : Block<256, 210, 16> {
    static constexpr const char* name = "Q6_K";
    static constexpr std::uint32_t id = 14;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        std::int8_t high[256];
        unpackFields<4, 64, 256>(in, codes);
        unpackFields<2, 32, 256>(in + 128, high);
        addHighParts(high, 16, -32);
        const float scale = halfAt(in + 208);
        for (int group = 0; group < groupCount; ++group)
            scales[group] = scale * static_cast<float>(numberAt<std::int8_t>(in + 192 + group));
    }
};

} // namespace tl::blocks
// NOLINTEND(modernize-avoid-c-arrays, readability-identifier-naming)
