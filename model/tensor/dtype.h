#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tl {

/// Up to `Bool`, in the order in which the official safetensors writer lays tensors out.
enum class DType : std::uint8_t {
    U64,
    I64,
    F64,
    C64,
    F32,
    U32,
    I32,
    BF16,
    F16,
    U16,
    I16,
    F8E5M2Fnuz,
    F8E4M3Fnuz,
    F8E8M0,
    F8E4M3,
    F8E5M2,
    I8,
    U8,
    F6E3M2,
    F6E2M3,
    F4,
    Bool,
    C32,
    C128,
    Unknown,
};

/// `Opaque` types are listed, but their values cannot be decoded.
enum class NumberKind : std::uint8_t { Unsigned, Signed, Float, Complex, Opaque };

struct DTypeInfo {
    std::string_view name;
    unsigned bits;
    NumberKind kind;
};

inline constexpr std::array<DTypeInfo, 25> dtypeTable{{
    {"U64", 64, NumberKind::Unsigned},     {"I64", 64, NumberKind::Signed},    {"F64", 64, NumberKind::Float},
    {"C64", 64, NumberKind::Complex},      {"F32", 32, NumberKind::Float},     {"U32", 32, NumberKind::Unsigned},
    {"I32", 32, NumberKind::Signed},       {"BF16", 16, NumberKind::Float},    {"F16", 16, NumberKind::Float},
    {"U16", 16, NumberKind::Unsigned},     {"I16", 16, NumberKind::Signed},    {"F8_E5M2FNUZ", 8, NumberKind::Float},
    {"F8_E4M3FNUZ", 8, NumberKind::Float}, {"F8_E8M0", 8, NumberKind::Float},  {"F8_E4M3", 8, NumberKind::Float},
    {"F8_E5M2", 8, NumberKind::Float},     {"I8", 8, NumberKind::Signed},      {"U8", 8, NumberKind::Unsigned},
    {"F6_E3M2", 6, NumberKind::Opaque},    {"F6_E2M3", 6, NumberKind::Opaque}, {"F4", 4, NumberKind::Float},
    {"BOOL", 8, NumberKind::Unsigned},     {"C32", 32, NumberKind::Complex},   {"C128", 128, NumberKind::Complex},
    {"UNKNOWN", 0, NumberKind::Opaque},
}};

constexpr const DTypeInfo& info(DType dtype)
{
    return dtypeTable[static_cast<std::size_t>(dtype)];
}

constexpr std::optional<DType> dtypeNamed(std::string_view name)
{
    for (std::size_t i = 0; i + 1 < dtypeTable.size(); ++i) {
        if (dtypeTable[i].name == name)
            return static_cast<DType>(i);
    }
    return std::nullopt;
}

/// Bytes per element once read: packed elements get a byte each.
constexpr std::size_t elementBytes(DType dtype)
{
    return (info(dtype).bits + 7) / 8;
}

/// Several elements share a byte in the file.
constexpr bool isPacked(DType dtype)
{
    return info(dtype).bits % 8 != 0;
}

/// Few enough bit patterns to count each one.
constexpr bool isNarrow(DType dtype)
{
    return info(dtype).bits <= 16;
}

constexpr bool isInteger(DType dtype)
{
    return info(dtype).kind == NumberKind::Signed || info(dtype).kind == NumberKind::Unsigned;
}

constexpr bool isFloat(DType dtype)
{
    return info(dtype).kind == NumberKind::Float;
}

constexpr bool isComplex(DType dtype)
{
    return info(dtype).kind == NumberKind::Complex;
}

/// The type of the real and imaginary parts; a real type is its own.
constexpr DType componentType(DType dtype)
{
    switch (dtype) {
    case DType::C32:
        return DType::F16;
    case DType::C64:
        return DType::F32;
    case DType::C128:
        return DType::F64;
    default:
        return dtype;
    }
}

} // namespace tl
