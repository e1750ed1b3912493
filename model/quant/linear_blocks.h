#pragma once

#include "model/quant/block.h"

// The types with one scale for a whole block of evenly spaced levels.
// NOLINTBEGIN(modernize-avoid-c-arrays, readability-identifier-naming): the names are ggml's.
namespace tl::blocks {

struct Q4_0 : Block<32, 18, 32> {
    static constexpr const char* name = "Q4_0";
    static constexpr std::uint32_t id = 2;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        scales[0] = halfAt(in);
        unpackFields<4, 16, 32>(in + 2, codes);
        addToCodes(-8);
    }
};

struct Q4_1 : Block<32, 20, 32, Offsets::PerGroup> {
    static constexpr const char* name = "Q4_1";
    static constexpr std::uint32_t id = 3;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        scales[0] = halfAt(in);
        offsets[0] = halfAt(in + 2);
        unpackFields<4, 16, 32>(in + 4, codes);
    }
};

struct Q5_0 : Block<32, 22, 32> {
    static constexpr const char* name = "Q5_0";
    static constexpr std::uint32_t id = 6;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        std::int8_t high[32];
        scales[0] = halfAt(in);
        unpackFields<1, 1, 32>(in + 2, high);
        unpackFields<4, 16, 32>(in + 6, codes);
        addHighParts(high, 16, -16);
    }
};

struct Q5_1 : Block<32, 24, 32, Offsets::PerGroup> {
    static constexpr const char* name = "Q5_1";
    static constexpr std::uint32_t id = 7;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        std::int8_t high[32];
        scales[0] = halfAt(in);
        offsets[0] = halfAt(in + 2);
        unpackFields<1, 1, 32>(in + 4, high);
        unpackFields<4, 16, 32>(in + 8, codes);
        addHighParts(high, 16, 0);
    }
};

struct Q8_0 : Block<32, 34, 32> {
    static constexpr const char* name = "Q8_0";
    static constexpr std::uint32_t id = 8;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        scales[0] = halfAt(in);
        memcpy(codes, in + 2, sizeof codes);
    }
};

/// A byte is a fraction of 256 whose digits in base 3 are the codes. A run gives the first digit of each of its bytes,
/// and then the next digit of each.
TL_HOST_DEVICE inline void unpackTernary(Bytes in, int run, int digits, std::int8_t* codes)
{
    for (int digit = 0, power = 1; digit < digits; ++digit, power *= 3) {
        for (int i = 0; i < run; ++i)
            codes[digit * run + i] = static_cast<std::int8_t>(((in[i] * power & 0xFF) * 3 >> 8) - 1);
    }
}

struct TQ1_0 : Block<256, 54, 256> {
    static constexpr const char* name = "TQ1_0";
    static constexpr std::uint32_t id = 34;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        unpackTernary(in, 32, 5, codes);
        unpackTernary(in + 32, 16, 5, codes + 160);
        unpackTernary(in + 48, 4, 4, codes + 240);
        scales[0] = halfAt(in + 52);
    }
};

struct TQ2_0 : Block<256, 66, 256> {
    static constexpr const char* name = "TQ2_0";
    static constexpr std::uint32_t id = 35;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        unpackFields<2, 32, 256>(in, codes);
        addToCodes(-1);
        scales[0] = halfAt(in + 64);
    }
};

struct Q1_0 : Block<128, 18, 128> {
    static constexpr const char* name = "Q1_0";
    static constexpr std::uint32_t id = 41;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        scales[0] = halfAt(in);
        unpackFields<1, 1, 128>(in + 2, codes);
        for (std::int8_t& code : codes)
            code = static_cast<std::int8_t>(2 * code - 1);
    }
};

struct Q2_0 : Block<64, 18, 64> {
    static constexpr const char* name = "Q2_0";
    static constexpr std::uint32_t id = 42;

    TL_HOST_DEVICE void unpack(Bytes in, const Grids& /*grids*/)
    {
        scales[0] = halfAt(in);
        unpackFields<2, 1, 64>(in + 2, codes);
        addToCodes(-1);
    }
};

} // namespace tl::blocks
// NOLINTEND(modernize-avoid-c-arrays, readability-identifier-naming)
