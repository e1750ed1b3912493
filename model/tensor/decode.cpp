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

/// Rounds float32 to the bit patterns of a narrower dtype, without a branch that stops a loop from vectorising.
class Narrower {
public:
    explicit Narrower(DType dtype) : Narrower(dtype, floatFormat(dtype)) {}

    std::uint32_t operator()(float value) const
    {
        const std::uint32_t magnitude = std::bit_cast<std::uint32_t>(value) & 0x7FFFFFFF;
        const std::uint32_t sign = std::signbit(value) ? m_signBit : 0;
        const std::uint32_t normal = normalPattern(magnitude);
        // Adding a number whose last bit is worth one subnormal step makes the processor do the rounding.
        const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::abs(value) + m_subnormalBase) -
                                        std::bit_cast<std::uint32_t>(m_subnormalBase);
        const std::uint32_t pattern = magnitude < m_rebias + (1U << 23) ? subnormal : std::min(normal, m_overflow);
        const std::uint32_t signedPattern = pattern == 0 ? sign & m_zeroSign : pattern | sign;
        return magnitude > 0x7F800000 ? m_nan | (sign & m_nanSign) : signedPattern;
    }

private:
    Narrower(DType dtype, const FloatFormat& format)
        : m_shift(23 - format.mantissaBits),
          m_rebias((127 - format.bias) << 23),
          m_signBit(1U << (info(dtype).bits - 1)),
          m_subnormalBase(std::ldexp(1.0F, 24 - format.bias - format.mantissaBits))
    {
        const bool saturates = format.specials == Specials::NanAtTop || format.specials == Specials::None;
        const bool hasOneNan = format.specials == Specials::NanAtNegativeZero;
        m_overflow =
            normalPattern(std::bit_cast<std::uint32_t>(static_cast<float>(format.largest))) + (saturates ? 0 : 1);
        if (dtype == DType::BF16)
            m_nan = 0x7FC0;
        else if (dtype == DType::F16)
            m_nan = 0x7E00;
        else
            m_nan = hasOneNan ? m_signBit : m_signBit - 1;
        m_nanSign = dtype == DType::BF16 ? 0 : m_signBit;
        m_zeroSign = hasOneNan ? 0 : m_signBit;
    }

    std::uint32_t normalPattern(std::uint32_t magnitude) const
    {
        return (magnitude - m_rebias + (1U << (m_shift - 1)) - 1 + (magnitude >> m_shift & 1)) >> m_shift;
    }

    std::uint32_t m_shift;
    std::uint32_t m_rebias;
    std::uint32_t m_signBit;
    float m_subnormalBase;
    std::uint32_t m_overflow = 0;
    std::uint32_t m_nan = 0;
    std::uint32_t m_nanSign = 0;
    std::uint32_t m_zeroSign = 0;
};

/// E8M0 is the exponent of a float32 and nothing else. As in PyTorch, the sign is dropped and a tie rounds up.
std::uint8_t exponentPattern(float value)
{
    const std::uint32_t magnitude = std::bit_cast<std::uint32_t>(value) & 0x7FFFFFFF;
    constexpr std::uint32_t half = 1U << 22;
    return static_cast<std::uint8_t>(
        magnitude < half + half / 2 ? 0 : std::min<std::uint32_t>((magnitude + half) >> 23, 0xFF));
}

/// An inexact value gets an odd last bit, so that rounding it again gives what rounding once would have.
float roundedToOdd(double value)
{
    const auto nearest = static_cast<float>(value);
    const bool isExact = nearest == value || std::isnan(value);
    const std::uint32_t truncated =
        std::bit_cast<std::uint32_t>(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0);
    return std::bit_cast<float>(truncated | (isExact ? 0 : 1));
}

template <class Stored, class Convert>
void storeEach(std::span<const double> values, std::byte* elements, Convert convert)
{

    std::ranges::transform(values, reinterpret_cast<Stored*>(elements),
                           [convert](double value) { return static_cast<Stored>(convert(roundedToOdd(value))); });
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

void encode(DType dtype, std::span<const double> values, std::byte* elements)
{
    if (dtype == DType::F64)
        std::ranges::copy(values, reinterpret_cast<double*>(elements));
    else if (dtype == DType::F32)
        std::ranges::transform(values, reinterpret_cast<float*>(elements),
                               [](double value) { return static_cast<float>(value); });
    else if (dtype == DType::F8E8M0)
        storeEach<std::uint8_t>(values, elements, exponentPattern);
    else if (elementBytes(dtype) == 2)
        storeEach<std::uint16_t>(values, elements, Narrower(dtype));
    else
        storeEach<std::uint8_t>(values, elements, Narrower(dtype));
}

void roundAll(DType dtype, std::span<double> values)
{
    constexpr std::size_t step = 512;
    alignas(double) std::array<std::byte, step * sizeof(double)> elements;
    for (std::size_t first = 0; first < values.size(); first += step) {
        const std::span part = values.subspan(first, std::min(step, values.size() - first));
        encode(dtype, part, elements.data());
        decode(dtype, elements.data(), part.size(), part.data());
    }
}

double roundTo(DType dtype, double value)
{
    roundAll(dtype, {&value, 1});
    return value;
}

} // namespace tl
