#include "model/stats/sparkline.h"

#include "model/core/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace tl {

std::vector<std::uint8_t> sparkline(std::span<const std::uint64_t> counts, std::size_t mostBars, std::uint8_t tallest)
{
    if (counts.empty())
        return {};
    const std::size_t binsPerBar = divideRoundingUp(counts.size(), mostBars);
    std::vector<double> sums(divideRoundingUp(counts.size(), binsPerBar));
    for (std::size_t bin = 0; bin < counts.size(); ++bin)
        sums[bin / binsPerBar] += static_cast<double>(counts[bin]);
    const double peak = std::max(std::ranges::max(sums), 1.0);
    std::vector<std::uint8_t> heights(sums.size());
    std::ranges::transform(sums, heights.begin(), [&](double sum) {
        return static_cast<std::uint8_t>(std::ceil(std::sqrt(sum / peak) * tallest));
    });
    return heights;
}

} // namespace tl
