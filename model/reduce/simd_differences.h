#pragma once

#include "model/reduce/cuts.h"
#include "model/reduce/run_sums.h"

/// The arithmetic of `run_sums.h` for a pair of tensors, vectorised.
namespace tl::simd {

struct Lanes {
    DType dtype;
    const void* elements;
};

/// Writes a result for each run of a range, at whose first element the sides begin. They are of dtypes that
/// `fitsFloatLanes`. A run's largest error is exact, and has its place, only if it exceeds `errorToBeat` and those
/// before it.
void sumInFloats(Lanes a, Lanes b, ElementRange range, PairRuns cuts, double errorToBeat, FloatRun* runs);

struct DoubleRun {
    DifferenceSums<double> sums;
    double largestError = 0;
    std::uint32_t largestErrorAt = 0;
};

/// Of one run in BF16, F32 or F64. Meaningless if `aa + bb` comes out NaN or infinite. The largest error has its place
/// only if it exceeds `errorToBeat`.
DoubleRun sumInDoubles(Lanes a, Lanes b, std::size_t count, double errorToBeat);

} // namespace tl::simd
