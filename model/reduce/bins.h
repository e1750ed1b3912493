#pragma once

#include "model/core/host_device.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace tl {

/// Finds a value's bin. The edges alone decide, so every back end agrees with the edges that it reports.
struct BinLookup {
    const double* edges;
    std::uint32_t count;
    double binsPerUnit;

    /// Bin `i` is `[edges[i], edges[i + 1])` and the last one is closed. Any other value, or NaN, gives `count`.
    TL_HOST_DEVICE std::uint32_t binOf(double value) const
    {
        if (!(value >= edges[0] && value <= edges[count]))
            return count;
        const double estimate = (value - edges[0]) * binsPerUnit;
        const std::uint32_t guess = estimate < count ? static_cast<std::uint32_t>(estimate) : count - 1;
        if (edges[guess] <= value && value < edges[guess + 1])
            return guess;
        std::uint32_t low = 0;
        for (std::uint32_t high = count; high - low > 1;) {
            const std::uint32_t middle = (low + high) / 2;
            (edges[middle] <= value ? low : high) = middle;
        }
        return low;
    }
};

/// Equal bins over a finite range.
class Bins {
public:
    /// Needs `low < high` and `count > 0`.
    Bins(double low, double high, std::uint32_t count) : m_edges(count + std::size_t{1}, high)
    {
        // Halving keeps the width of the widest ranges finite, and is skipped elsewhere to spare subnormals.
        const double shrink = std::isfinite(high - low) ? 1 : 0.5;
        const double step = (high * shrink - low * shrink) / count;
        for (std::uint32_t i = 0; i < count; ++i)
            m_edges[i] = std::min((low * shrink + step * i) / shrink, high);
    }

    std::uint32_t count() const { return static_cast<std::uint32_t>(m_edges.size() - 1); }
    double low() const { return m_edges.front(); }
    double high() const { return m_edges.back(); }
    const std::vector<double>& edges() const { return m_edges; }
    BinLookup lookup() const { return {m_edges.data(), count(), count() / (high() - low())}; }

private:
    std::vector<double> m_edges;
};

} // namespace tl
