#pragma once

#include "model/core/error.h"

#include <cstdint>

namespace tl {

constexpr std::uint64_t divideRoundingUp(std::uint64_t value, std::uint64_t divisor)
{
    return value / divisor + (value % divisor != 0 ? 1 : 0);
}

/// For sizes that a file claims.
inline std::uint64_t checkedProduct(std::uint64_t a, std::uint64_t b)
{
    std::uint64_t result = 0;
    if (__builtin_mul_overflow(a, b, &result))
        throw Error("the size is too large: it overflows 64 bits");
    return result;
}

inline std::uint64_t checkedSum(std::uint64_t a, std::uint64_t b)
{
    std::uint64_t result = 0;
    if (__builtin_add_overflow(a, b, &result))
        throw Error("the size is too large: it overflows 64 bits");
    return result;
}

} // namespace tl
