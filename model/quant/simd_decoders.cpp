#include "model/quant/simd_decoders.h"

#include "model/quant/block_types.h"

#include <algorithm>
#include <array>

// Highway compiles this file once per instruction set by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/quant/simd_decoders.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tl::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
/// No group of a block is shorter.
using Floats = hn::CappedTag<float, 16>;

template <class Code>
HWY_INLINE hn::Vec<Floats> loadCodes(const Code* codes)
{
    const hn::Rebind<std::int32_t, Floats> words;
    return hn::ConvertTo(Floats(), hn::PromoteTo(words, hn::LoadU(hn::Rebind<Code, Floats>(), codes)));
}

/// Flattening brings `unpack` into this function, where the compiler vectorises it for this instruction set.
template <class Type>
HWY_FLATTEN void decodeBlocksOf(blocks::Bytes in, std::size_t count, const blocks::Grids& grids, float* out)
{
    const Floats d;

    for (; count != 0; --count, in += Type::byteCount) {
        Type block;
        block.unpack(in, grids);
        for (int group = 0; group < Type::groupCount; ++group, out += Type::groupLength) {
            const auto scale = hn::Set(d, block.scales[group]);
            for (std::size_t i = 0; i < Type::groupLength; i += hn::Lanes(d)) {
                auto values = hn::Mul(scale, loadCodes(block.codes + group * Type::groupLength + i));
                if constexpr (Type::hasOffsets)
                    values = hn::Add(values, hn::Set(d, block.offsets[group]));
                hn::StoreU(values, d, out + i);
            }
        }
    }
}

template <class... Types>
constexpr auto decodersOf(blocks::TypeList<Types...> /*types*/)
{
    return std::array{&decodeBlocksOf<Types>...};
}

void decodeBlocksOfAnyType(std::size_t type, blocks::Bytes in, std::size_t count, float* out)
{
    static constexpr auto decoders = decodersOf(blocks::AllTypes());
    decoders.at(type)(in, count, blocks::sharedGrids(), out);
}

template <class Code>
void widenCodesOf(const Code* codes, std::span<float> values)
{
    const Floats d;
    std::size_t done = 0;
    for (; done + hn::Lanes(d) <= values.size(); done += hn::Lanes(d))
        hn::StoreU(loadCodes(codes + done), d, values.data() + done);
    std::copy(codes + done, codes + values.size(), values.data() + done);
}

void widenSignedCodes(const std::int8_t* codes, std::span<float> values)
{
    widenCodesOf(codes, values);
}

void widenUnsignedCodes(const std::uint8_t* codes, std::span<float> values)
{
    widenCodesOf(codes, values);
}

/// The product is exact as a double if the scale is an F32, so this rounds as F32 arithmetic does.
HWY_INLINE float scaled(float code, double zeroPoint, double scale)
{
    return static_cast<float>((code - zeroPoint) * scale);
}

void scaleOneGroup(float* codes, std::size_t count, double zeroPoint, double scale)
{
    const auto narrowScale = static_cast<float>(scale);
    const auto narrowZeroPoint = static_cast<float>(zeroPoint);
    std::size_t done = 0;
    if (narrowScale == scale && narrowZeroPoint == zeroPoint) {
        const Floats d;
        for (; done + hn::Lanes(d) <= count; done += hn::Lanes(d)) {
            const auto centred = hn::Sub(hn::LoadU(d, codes + done), hn::Set(d, narrowZeroPoint));
            hn::StoreU(hn::Mul(centred, hn::Set(d, narrowScale)), d, codes + done);
        }
        for (; done < count; ++done)
            codes[done] = (codes[done] - narrowZeroPoint) * narrowScale;
    }
    for (; done < count; ++done)
        codes[done] = scaled(codes[done], zeroPoint, scale);
}

void scaleEachCode(std::span<float> codes, GroupFactors factors)
{
    for (std::size_t i = 0; i < codes.size(); ++i)
        codes[i] = scaled(codes[i], factors.zeroPoints != nullptr ? factors.zeroPoints[i] : 0, factors.scales[i]);
}

void scaleGroups(std::span<float> codes, std::uint64_t firstLength, std::uint64_t groupLength, GroupFactors factors)
{
    if (groupLength == 1 && factors.biases == nullptr)
        return scaleEachCode(codes, factors);
    for (std::size_t group = 0; !codes.empty(); ++group) {
        const std::size_t count = std::min<std::uint64_t>(group == 0 ? firstLength : groupLength, codes.size());
        scaleOneGroup(codes.data(), count, factors.zeroPoints != nullptr ? factors.zeroPoints[group] : 0,
                      factors.scales[group]);
        if (factors.biases != nullptr) {
            for (const auto bias = static_cast<float>(factors.biases[group]); float& value : codes.first(count))
                value += bias;
        }
        codes = codes.subspan(count);
    }
}

} // namespace
} // namespace tl::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tl::simd {

HWY_EXPORT(decodeBlocksOfAnyType);
HWY_EXPORT(widenSignedCodes);
HWY_EXPORT(widenUnsignedCodes);
HWY_EXPORT(scaleGroups);

void decodeBlocks(std::size_t type, const std::uint8_t* blocks, std::size_t count, float* values)
{
    HWY_DYNAMIC_DISPATCH(decodeBlocksOfAnyType)(type, blocks, count, values);
}

void widenCodes(const std::int8_t* codes, std::span<float> values)
{
    HWY_DYNAMIC_DISPATCH(widenSignedCodes)(codes, values);
}

void widenCodes(const std::uint8_t* codes, std::span<float> values)
{
    HWY_DYNAMIC_DISPATCH(widenUnsignedCodes)(codes, values);
}

void scaleCodes(std::span<float> codes, std::uint64_t firstLength, std::uint64_t groupLength, GroupFactors factors)
{
    HWY_DYNAMIC_DISPATCH(scaleGroups)(codes, firstLength, groupLength, factors);
}

} // namespace tl::simd
#endif
