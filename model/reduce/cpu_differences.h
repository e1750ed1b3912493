#pragma once

#include "model/reduce/pair_totals.h"
#include "model/tensor/element_stream.h"
#include <stop_token>

namespace tl {

/// `CpuReducer::differences`.
PairTotals sumDifferencesOnCpu(const ElementStream& a, const ElementStream& b, std::uint64_t rowLength,
                               const std::stop_token& stop);

} // namespace tl
