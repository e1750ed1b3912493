#include "model/tensor/decode.h"

#include "model/tensor/wide_types.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>
#include <vector>

namespace tl {
namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

enum class Specials : std::uint8_t { Ieee, NanAtTop, NanAtNegativeZero, None };

struct FloatFormat {
    int mantissaBits;
    int bias;
    double largest;
    Specials specials;
};

FloatFormat floatFormat(DType dtype)
{
    switch (dtype) {
    case DType::BF16:
        return {7, 127, 0x1.FEp127, Specials::Ieee};
    case DType::F16:
        return {10, 15, 65504, Specials::Ieee};
    case DType::F8E5M2:
        return {2, 15, 57344, Specials::Ieee};
    case DType::F8E4M3:
        return {3, 7, 448, Specials::NanAtTop};
    case DType::F8E5M2Fnuz:
        return {2, 16, 57344, Specials::NanAtNegativeZero};
    case DType::F8E4M3Fnuz:
        return {3, 8, 240, Specials::NanAtNegativeZero};
    case DType::F8E8M0:
        return {0, 128, 0x1p127, Specials::NanAtNegativeZero}; // For rounding only: it has no sign or zero.
    case DType::F4:
        return {1, 1, 6, Specials::None};
    default:
        throw Error("the values of " + std::string(info(dtype).name) + " cannot be decoded");
    }
}

double decodeFloat(DType dtype, unsigned pattern)
{
    if (dtype == DType::F8E8M0)
        return pattern == 0xFF ? notANumber : std::ldexp(1.0, static_cast<int>(pattern) - 127);
    const FloatFormat format = floatFormat(dtype);
    const unsigned signBit = 1U << (info(dtype).bits - 1);
    if (format.specials == Specials::NanAtNegativeZero && pattern == signBit)
        return notANumber;
    const unsigned implicitOne = 1U << format.mantissaBits;
    const unsigned mantissa = pattern & (implicitOne - 1);
    const int exponent = static_cast<int>((pattern & (signBit - 1)) >> format.mantissaBits);
    double magnitude = std::ldexp(exponent == 0 ? mantissa : mantissa + implicitOne,
                                  std::max(exponent, 1) - format.bias - format.mantissaBits);
    if (magnitude > format.largest)
        magnitude = format.specials == Specials::Ieee && mantissa == 0 ? infinity : notANumber;
    return (pattern & signBit) != 0 ? -magnitude : magnitude;
}

double decodePattern(DType dtype, unsigned pattern)
{
    const unsigned patterns = 1U << info(dtype).bits;
    if (dtype == DType::Bool)
        return pattern != 0 ? 1 : 0;
    if (info(dtype).kind == NumberKind::Signed && pattern >= patterns / 2)
        return static_cast<double>(pattern) - patterns;
    return isInteger(dtype) ? pattern : decodeFloat(dtype, pattern);
}

/// The pattern of a value that the narrow float dtype holds exactly.
std::size_t patternOf(DType dtype, double value)
{
    const std::span<const float> values = patternValues(dtype);
    const std::size_t signBit = values.size() / 2;
    const bool oneNan = floatFormat(dtype).specials == Specials::NanAtNegativeZero;
    if (std::isnan(value))
        return dtype == DType::F8E8M0 ? 0xFF : oneNan ? signBit : signBit - 1;
    // Without the sign, patterns ascend by value and end with the NaNs.
    const auto magnitudes = dtype == DType::F8E8M0 ? values : values.first(signBit);
    const auto found =
        std::ranges::partition_point(magnitudes, [&](float magnitude) { return magnitude < std::abs(value); });
    const bool negative = std::signbit(value) && dtype != DType::F8E8M0 && (value != 0 || !oneNan);
    return static_cast<std::size_t>(found - magnitudes.begin()) | (negative ? signBit : 0);
}

template <class Pattern>
void lookUp(DType dtype, const void* elements, std::size_t count, double* out)
{
    const float* values = patternValues(dtype).data();
    std::transform(static_cast<const Pattern*>(elements), static_cast<const Pattern*>(elements) + count, out,
                   [values](Pattern pattern) { return values[pattern]; });
}

} // namespace

std::span<const float> patternValues(DType dtype)
{
    static std::array<std::once_flag, dtypeTable.size()> filled;
    static std::array<std::vector<float>, dtypeTable.size()> tables;
    if (!isNarrow(dtype) || info(dtype).kind == NumberKind::Opaque)
        throw Error("the values of " + std::string(info(dtype).name) + " cannot be decoded");
    auto& table = tables[static_cast<std::size_t>(dtype)];
    std::call_once(filled[static_cast<std::size_t>(dtype)], [&] {
        table.resize(std::size_t{1} << info(dtype).bits);
        for (unsigned pattern = 0; pattern < table.size(); ++pattern)
            table[pattern] = static_cast<float>(decodePattern(dtype, pattern));
    });
    return table;
}

void decode(DType dtype, const void* elements, std::size_t count, double* out)
{
    if (isComplex(dtype)) {
        decode(componentType(dtype), elements, 2 * count, out);
    } else if (dtype == DType::BF16) { // A shift vectorises; a table does not.
        const auto* patterns = static_cast<const std::uint16_t*>(elements);
        std::transform(patterns, patterns + count, out,
                       [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); });
    } else if (elementBytes(dtype) == 2) {
        lookUp<std::uint16_t>(dtype, elements, count, out);
    } else if (isNarrow(dtype)) {
        lookUp<std::uint8_t>(dtype, elements, count, out);
    } else {
        visitWideType(dtype, [&]<class T>(T) { std::copy_n(static_cast<const T*>(elements), count, out); });
    }
}

double roundTo(DType dtype, double value)
{
    if (dtype == DType::F64 || std::isnan(value))
        return value;
    value = static_cast<float>(value); // PyTorch narrows through float32 too.
    if (dtype == DType::F32)
        return value;
    const FloatFormat format = floatFormat(dtype);
    if (std::isfinite(value) && value != 0) {
        const int step = std::max(std::ilogb(value), 1 - format.bias) - format.mantissaBits;
        value = std::ldexp(std::nearbyint(std::ldexp(value, -step)), step);
    }
    if (std::abs(value) <= format.largest)
        return value;
    if (format.specials == Specials::NanAtNegativeZero)
        return notANumber;
    return std::copysign(format.specials == Specials::Ieee ? infinity : format.largest, value);
}

void encodeFloat(DType dtype, double value, std::byte* element)
{
    value = roundTo(dtype, value);
    std::uint64_t bits = 0;
    if (dtype == DType::F64)
        bits = std::bit_cast<std::uint64_t>(value);
    else if (dtype == DType::F32)
        bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    else
        bits = patternOf(dtype, value);
    std::memcpy(element, &bits, elementBytes(dtype));
}

} // namespace tl
