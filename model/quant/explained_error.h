#pragma once

#include "model/tensor/dtype.h"

#include <algorithm>
#include <cmath>

// The largest relative error that rounding to a quantized type explains. docs/check-a-quantized-model.md lists these
// limits.
namespace tl {

/// Unrelated values are about 1.4 apart, and no type may pass those.
inline constexpr double largestExplainedError = 0.7;

/// For a GGUF type. `bits` counts the scales too.
inline double errorOfBlocks(double bits)
{
    return std::min(largestExplainedError, 4 / std::exp2(bits));
}

/// For integers of `bits` bits whose scales lie beside them. A scale that serves a whole row has to reach that row's
/// outliers, so the steps are coarser than those of a block.
inline double errorOfIntegerCodes(unsigned bits)
{
    constexpr double leastExplainedError = 0.03;
    return bits > 8 ? errorOfBlocks(bits - 1) : std::max(errorOfBlocks(bits), leastExplainedError);
}

/// The error of a float follows from its mantissa, however wide its exponent is.
inline double errorOfFloatCodes(DType dtype)
{
    if (dtype == DType::F4)
        return 0.2;
    return dtype == DType::F8E5M2 || dtype == DType::F8E5M2Fnuz ? 0.08 : 0.04;
}

} // namespace tl
