#pragma once

#include "model/compare/pair_metrics.h"

namespace tl {

// Questions about values that most tensors answer within their first few.

ValueGrain grainOf(const Tensor& tensor, const std::stop_token& stop);

/// Whether the dtypes that the sides are stored in are floats, and the wider side rounded to the narrower equals it.
bool equalOnceCast(const AlignedPair& pair, DType storedA, DType storedB, const std::stop_token& stop);

/// Those of `torch.allclose`.
inline constexpr double defaultAtol = 1e-8;
inline constexpr double defaultRtol = 1e-5;

/// Finite places where `|B - A| > atol + rtol * |A|`.
std::uint64_t countOutsideTolerance(const AlignedPair& pair, double atol, double rtol, const std::stop_token& stop);

} // namespace tl
