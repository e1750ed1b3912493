#pragma once

#include "model/reduce/cuts.h"
#include "model/reduce/run_sums.h"

/// The arithmetic of `run_sums.h` for one tensor, vectorised.
namespace tl::simd {

/// Merges the moments of each run of these elements into `total`, in order.
void addRuns(DType dtype, const void* elements, std::size_t count, Moments& total);

} // namespace tl::simd
