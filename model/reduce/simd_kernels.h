#pragma once

#include "model/reduce/bin_plan.h"
#include "model/reduce/moments.h"
#include "model/tensor/dtype.h"

#include <string>

/// The vectorised inner loops. Each call runs the best version that this processor supports.
namespace tl::simd {

/// Adds one to `counters[pattern]` for each pattern.
void countPatterns(const std::uint16_t* patterns, std::size_t count, std::uint32_t* counters);
void countPatterns(const std::uint8_t* patterns, std::size_t count, std::uint32_t* counters);

Moments moments(DType dtype, const void* elements, std::size_t count);

void countBins(DType dtype, const void* elements, std::size_t count, const BinPlan& plan, std::uint32_t* counters);

struct DifferenceSums {
    double aa = 0;
    double bb = 0;
    double ab = 0;
    double squaredError = 0;
    double absoluteError = 0;
    double largestError = 0;
};

/// Elements in BF16, F32 or F64, which vectors load without a table.
struct Lanes {
    DType dtype;
    const void* elements;
};

/// Meaningless if `aa + bb` comes out NaN or infinite.
DifferenceSums differenceSums(Lanes a, Lanes b, std::size_t count);

/// The instruction set in use: "AVX2".
std::string targetName();
/// Every version that can run here, best first.
std::vector<std::int64_t> supportedTargets();
/// Restricts dispatch to one of those, or lifts the restriction with 0. For tests.
void forceTarget(std::int64_t target);

} // namespace tl::simd
