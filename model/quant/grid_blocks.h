#pragma once

#include "model/quant/block.h"

// The IQ types, which store the number of an entry in a grid for each run of values.
// NOLINTBEGIN(modernize-avoid-c-arrays, readability-identifier-naming): the names are ggml's.
namespace tl::blocks {

/// Negates each of eight codes whose bit is set.
TL_HOST_DEVICE inline void applySigns(std::uint32_t signs, std::int8_t* codes)
{
    const auto byte = static_cast<std::uint8_t>(signs);
    std::int8_t isNegative[8];
    unpackFields<1, 1, 8>(&byte, isNegative);
    for (int i = 0; i < 8; ++i)
        codes[i] = static_cast<std::int8_t>((codes[i] ^ -isNegative[i]) + isNegative[i]);
}

/// Seven signs are stored, and the eighth makes the number of negative ones even.
TL_HOST_DEVICE inline void applySevenSigns(std::uint32_t signs, std::int8_t* codes)
{
    signs &= 0x7F;
    std::uint32_t parity = signs ^ signs >> 4;
    parity ^= parity >> 2;
    parity ^= parity >> 1;
    applySigns(signs | (parity & 1) << 7, codes);
}

template <int Length>
TL_HOST_DEVICE void copyEntry(const std::int8_t* grid, std::uint32_t entry, std::int8_t* codes)
{
    memcpy(codes, grid + entry * Length, Length);
}

/// The values of IQ1 lie an eighth above or below -1, 0 and 1, so the codes count eighths.
TL_HOST_DEVICE inline void copyShiftedEntry(const Grids& grids, std::uint32_t entry, bool isBelow, std::int8_t* codes)
{
    for (int i = 0; i < 8; ++i)
        codes[i] = static_cast<std::int8_t>(8 * grids.iq1[entry * 8 + i] + (isBelow ? -1 : 1));
}

/// A stored scale of `n` stands for `2n + 1` units.
TL_HOST_DEVICE inline float oddMultiple(float unit, std::uint32_t stored)
{
    return unit * static_cast<float>(2 * stored + 1);
}

template <int Count>
TL_HOST_DEVICE void unpackOddScales(Bytes nibbles, float unit, float* scales)
{
    for (int group = 0; group < Count; ++group)
        scales[group] = oddMultiple(unit, nibbles[group / 2] >> (group % 2 * 4) & 15);
}

struct IQ2_XXS : Block<256, 66, 32> {
    static constexpr const char* name = "IQ2_XXS";
    static constexpr std::uint32_t id = 16;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& grids)
    {
        const float unit = halfAt(in) / 8;
        for (int group = 0; group < groupCount; ++group) {
            Bytes entries = in + 2 + 8 * group;
            const auto signsAndScale = numberAt<std::uint32_t>(entries + 4);
            scales[group] = oddMultiple(unit, signsAndScale >> 28);
            for (int run = 0; run < 4; ++run) {
                copyEntry<8>(grids.iq2xxs, entries[run], codes + 32 * group + 8 * run);
                applySevenSigns(signsAndScale >> (7 * run), codes + 32 * group + 8 * run);
            }
        }
    }
};

struct IQ2_XS : Block<256, 74, 16> {
    static constexpr const char* name = "IQ2_XS";
    static constexpr std::uint32_t id = 17;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& grids)
    {
        for (int run = 0; run < 32; ++run) {
            const std::uint32_t entryAndSigns = numberAt<std::uint16_t>(in + 2 + 2 * run);
            copyEntry<8>(grids.iq2xs, entryAndSigns & 511, codes + 8 * run);
            applySevenSigns(entryAndSigns >> 9, codes + 8 * run);
        }
        unpackOddScales<groupCount>(in + 66, halfAt(in) / 8, scales);
    }
};

struct IQ2_S : Block<256, 82, 16> {
    static constexpr const char* name = "IQ2_S";
    static constexpr std::uint32_t id = 22;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& grids)
    {
        std::int8_t high[32];
        unpackFields<2, 1, 32>(in + 66, high);
        for (int run = 0; run < 32; ++run) {
            copyEntry<8>(grids.iq2s, in[2 + run] + 256 * high[run], codes + 8 * run);
            applySigns(in[34 + run], codes + 8 * run);
        }
        unpackOddScales<groupCount>(in + 74, halfAt(in) / 8, scales);
    }
};

struct IQ3_XXS : Block<256, 98, 32> {
    static constexpr const char* name = "IQ3_XXS";
    static constexpr std::uint32_t id = 18;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& grids)
    {
        for (int run = 0; run < 64; ++run)
            copyEntry<4>(grids.iq3xxs, in[2 + run], codes + 4 * run);
        const float unit = halfAt(in) / 4;
        for (int group = 0; group < groupCount; ++group) {
            const auto signsAndScale = numberAt<std::uint32_t>(in + 66 + 4 * group);
            scales[group] = oddMultiple(unit, signsAndScale >> 28);
            for (int run = 0; run < 4; ++run)
                applySevenSigns(signsAndScale >> (7 * run), codes + 32 * group + 8 * run);
        }
    }
};

struct IQ3_S : Block<256, 110, 32> {
    static constexpr const char* name = "IQ3_S";
    static constexpr std::uint32_t id = 21;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& grids)
    {
        std::int8_t high[64];
        unpackFields<1, 1, 64>(in + 66, high);
        for (int run = 0; run < 64; ++run)
            copyEntry<4>(grids.iq3s, in[2 + run] + 256 * high[run], codes + 4 * run);
        for (int run = 0; run < 32; ++run)
            applySigns(in[74 + run], codes + 8 * run);
        unpackOddScales<groupCount>(in + 106, halfAt(in), scales);
    }
};

struct IQ1_S : Block<256, 50, 32> {
    static constexpr const char* name = "IQ1_S";
    static constexpr std::uint32_t id = 19;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& grids)
    {
        const float unit = halfAt(in) / 8;
        for (int group = 0; group < groupCount; ++group) {
            // From the lowest bit: the high parts of four entries, the scale, and the side of the shift.
            const std::uint32_t fields = numberAt<std::uint16_t>(in + 34 + 2 * group);
            scales[group] = oddMultiple(unit, fields >> 12 & 7);
            for (int run = 0; run < 4; ++run)
                copyShiftedEntry(grids, in[2 + 4 * group + run] + 256 * (fields >> (3 * run) & 7), fields >> 15 != 0,
                                 codes + 32 * group + 8 * run);
        }
    }
};

struct IQ1_M : Block<256, 56, 16> {
    static constexpr const char* name = "IQ1_M";
    static constexpr std::uint32_t id = 29;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& grids)
    {
        std::int8_t highAndSide[32];
        unpackFields<4, 1, 32>(in + 32, highAndSide);
        for (int run = 0; run < 32; ++run)
            copyShiftedEntry(grids, in[run] + 256 * (highAndSide[run] & 7), highAndSide[run] >= 8, codes + 8 * run);

        // Each of the last four words has four scales of 3 bits, and a quarter of the F16 factor on top.
        const auto words = numberAt<std::uint64_t>(in + 48);
        std::uint32_t factor = 0;
        for (int word = 0; word < 4; ++word)
            factor |= (words >> (16 * word + 12) & 15) << (4 * word);
        const float unit = floatOfHalf(factor) / 8;
        for (int group = 0; group < groupCount; ++group)
            scales[group] = oddMultiple(unit, words >> (group / 4 * 16 + group % 4 * 3) & 7);
    }
};

} // namespace tl::blocks
// NOLINTEND(modernize-avoid-c-arrays, readability-identifier-naming)
