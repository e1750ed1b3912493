#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tl {

/// A histogram shrunk to at most `mostBars` heights from 0 to `tallest`. They grow with the square root of the
/// count, and only an empty bar is 0, so that tails show.
std::vector<std::uint8_t> sparkline(std::span<const std::uint64_t> counts, std::size_t mostBars, std::uint8_t tallest);

} // namespace tl
