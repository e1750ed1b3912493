#pragma once

#include "model/core/host_device.h"

#include <cstdint>
#include <cstring>

// The block types of GGUF. They use no library, so that a CUDA kernel can decode them just as the CPU does.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not callable on the device.
namespace tl::blocks {

using Bytes = const std::uint8_t*;

/// The code books of the IQ types. An entry is a run of 8 values, or of 4 for IQ3.
struct Grids {
    std::int8_t iq2xxs[256 * 8];
    std::int8_t iq2xs[512 * 8];
    std::int8_t iq2s[1024 * 8];
    std::int8_t iq3xxs[256 * 4];
    std::int8_t iq3s[512 * 4];
    std::int8_t iq1[2048 * 8];
};

enum class Offsets : std::uint8_t { None, PerGroup };

/// A block once it is unpacked. Each value is its code times the scale of its group, plus the group's offset.
/// A type derives from this, and adds its `name`, its `id` in GGUF, and `unpack(Bytes, const Grids&)`.
template <int ValueCount, int ByteCount, int GroupLength, Offsets offsetKind = Offsets::None>
struct Block {
    static constexpr int valueCount = ValueCount;
    static constexpr int byteCount = ByteCount;
    static constexpr int groupLength = GroupLength;
    static constexpr int groupCount = ValueCount / GroupLength;
    static constexpr bool hasOffsets = offsetKind == Offsets::PerGroup;

    std::int8_t codes[ValueCount];
    float scales[groupCount];
    float offsets[groupCount];

    TL_HOST_DEVICE float valueAt(int position) const
    {
        const float scaled = scales[position / GroupLength] * static_cast<float>(codes[position]);
        return hasOffsets ? scaled + offsets[position / GroupLength] : scaled;
    }

    TL_HOST_DEVICE void addToCodes(int amount)
    {
        for (std::int8_t& code : codes)
            code = static_cast<std::int8_t>(code + amount);
    }

    /// Adds `factor` times each of as many high parts, and then `amount`.
    TL_HOST_DEVICE void addHighParts(const std::int8_t* high, int factor, int amount)
    {
        for (int i = 0; i < ValueCount; ++i)
            codes[i] = static_cast<std::int8_t>(codes[i] + factor * high[i] + amount);
    }

    TL_HOST_DEVICE void lookUpCodes(const std::int8_t* levels)
    {
        for (std::int8_t& code : codes)
            code = levels[static_cast<std::uint8_t>(code)];
    }
};

template <class Number>
TL_HOST_DEVICE Number numberAt(Bytes bytes)
{
    Number number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

TL_HOST_DEVICE inline float floatOfBits(std::uint32_t bits)
{
    return numberAt<float>(reinterpret_cast<Bytes>(&bits));
}

TL_HOST_DEVICE inline float floatOfHalf(std::uint32_t half)
{
    const std::uint32_t sign = (half & 0x8000) << 16;
    const std::uint32_t magnitude = half & 0x7FFF;
    if (magnitude < 0x400)
        return static_cast<float>(magnitude) * floatOfBits(sign | (127 - 24) << 23);
    const std::uint32_t rebias = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15;
    return floatOfBits(sign | ((magnitude << 13) + (rebias << 23)));
}

TL_HOST_DEVICE inline float halfAt(Bytes bytes)
{
    return floatOfHalf(numberAt<std::uint16_t>(bytes));
}

/// Unpacks `Count` fields of `Width` bits that lie in runs of `Run` bytes. A run gives the lowest field of each of its
/// bytes, and then the next field of each.
template <int Width, int Run, int Count>
TL_HOST_DEVICE void unpackFields(Bytes __restrict__ bytes, std::int8_t* __restrict__ fields)
{
    constexpr int perByte = 8 / Width;
    for (int first = 0; first < Count; first += Run * perByte, bytes += Run) {
        if constexpr (Width == 1 && Run == 1) {
            // Copies the byte into each of eight, keeps another bit of each, and carries that bit to the top.
            constexpr std::uint64_t ones = 0x0101010101010101;
            const std::uint64_t spread = ((*bytes * ones & 0x8040201008040201) + 0x7F * ones) >> 7 & ones;
            memcpy(fields + first, &spread, sizeof spread);
        } else {
            for (int field = 0; field < perByte; ++field) {
                for (int i = 0; i < Run; ++i)
                    fields[first + field * Run + i] =
                        static_cast<std::int8_t>(bytes[i] >> (field * Width) & ((1 << Width) - 1));
            }
        }
    }
}

} // namespace tl::blocks
// NOLINTEND(modernize-avoid-c-arrays)
