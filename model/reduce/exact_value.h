#pragma once

#include "model/reduce/moments.h"
#include "model/tensor/dtype.h"
#include <cmath>

namespace tl {

/// NaN equals NaN.
inline bool isSameValue(double a, double b)
{
    return a == b || (std::isnan(a) && std::isnan(b));
}

constexpr bool isWideInteger(DType dtype)
{
    return dtype == DType::I64 || dtype == DType::U64;
}

/// An element of any dtype, without loss. It needs no floating-point type wider than `double`, which some
/// processors lack.
struct ExactValue {
    double real = 0;
    double imaginary = 0;
    /// What `real` lacks of a 64-bit integer.
    double remainder = 0;

    bool isFinite() const { return std::isfinite(real) && std::isfinite(imaginary); }

    bool isSameAs(const ExactValue& other) const
    {
        return isSameValue(real, other.real) && isSameValue(imaginary, other.imaginary) && remainder == other.remainder;
    }
};

/// The element at `index` of some that are given both as they are stored and as `decode` turns them out.
inline ExactValue exactValueAt(std::size_t index, DType dtype, const void* stored, const double* decoded)
{
    if (isComplex(dtype))
        return {decoded[2 * index], decoded[2 * index + 1]};
    ExactValue value{decoded[index]};
    if (dtype == DType::I64)
        value.remainder = distanceFrom(value.real, static_cast<const std::int64_t*>(stored)[index]);
    if (dtype == DType::U64)
        value.remainder = distanceFrom(value.real, static_cast<const std::uint64_t*>(stored)[index]);
    return value;
}

/// The real part of `b - a`, which is 0 only if the two are equal.
template <class Float>
Float realDifference(const ExactValue& a, const ExactValue& b)
{
    return (static_cast<Float>(b.real) - a.real) + (b.remainder - a.remainder);
}

} // namespace tl
