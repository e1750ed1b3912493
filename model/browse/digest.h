#pragma once

#include "model/stats/scan.h"
#include "model/stats/sparkline.h"

namespace tl {

/// The little that is kept of each tensor after a scan.
struct Digest {
    static constexpr std::uint32_t sparklineBars = 32;
    static constexpr std::uint8_t sparklineHeight = 255;

    /// The tensor's position in its checkpoint.
    std::size_t index = 0;
    std::optional<Summary> summary;
    std::vector<std::uint8_t> sparkline;
    /// Why it could not be read, if the file is at fault.
    std::string error;
    /// It is from the cache, and stands only until the tensor is read again.
    bool isRemembered = false;
};

inline constexpr ScanDepth depthOfDigests{Digest::sparklineBars};
inline constexpr ScanDepth depthOfChecks{.needsStatistics = false};

inline Digest digestOf(const ScanResult& result, std::size_t index)
{
    return {index, result.summary, sparkline(result.histogram.counts, Digest::sparklineBars, Digest::sparklineHeight),
            result.error ? result.error->cause() : std::string()};
}

} // namespace tl
