#pragma once

#include "model/values/arrangement.h"
#include <stop_token>
#include <string>
#include <vector>

namespace tl {

inline constexpr std::uint64_t mostPageCells = 1 << 18;

/// As much of a matrix as a table holds at once, as exact text.
struct ValuePage {
    /// Positions in the arranged view.
    AxisSlice rows;
    AxisSlice columns;
    /// Row-major.
    std::vector<std::string> texts;
};

/// The page around a position. With two tensors, a cell shows both values where they differ.
ValuePage readValuePage(const std::vector<Tensor>& tensors, const Arrangement& arrangement, const ViewPosition& around,
                        const std::stop_token& stop);

} // namespace tl
