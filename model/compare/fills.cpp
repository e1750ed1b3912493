#include "model/compare/fills.h"

#include "model/compare/paired_values.h"
#include "model/reduce/reducer.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include <map>
#include <mutex>

namespace tl {
namespace {

/// This is 1e4, less room for rounding and for the score that it may have been added to.
constexpr double smallestFill = 9000;

/// Code that fills with the lowest value of its dtype means the same thing in F16 as in F32.
bool isAtLimitOfADtype(double value)
{
    const double magnitude = std::abs(value);
    return (magnitude > 65'000 && magnitude <= 65'536) || magnitude > 3.3e38;
}

bool isFillPlace(double a, double b, double threshold)
{
    return std::abs(a) >= threshold && std::abs(b) >= smallestFill && std::isfinite(a) && std::isfinite(b) &&
           (a < 0) == (b < 0);
}

/// How often each magnitude occurs, to the 8 bits of BF16, from the largest down.
std::map<double, std::uint64_t, std::greater<>> countMagnitudes(const Tensor& tensor, Reducer& reducer,
                                                                const std::stop_token& stop)
{
    const Tensor stored = inStorageOrder(tensor);
    const Tensor coarse = tensor.dtype == DType::BF16 ? stored : castTensor(stored, DType::BF16);
    std::map<double, std::uint64_t, std::greater<>> counts;
    for (const auto& [pattern, count] : reducer.census(SideReader(coarse), stop)) {
        // The lowest F32 rounds to an infinity.
        if (const double value = patternValues(DType::BF16)[pattern]; !std::isnan(value))
            counts[std::min<double>(std::abs(value), FLT_MAX)] += count;
    }
    return counts;
}

/// Fill values are huge, have few different sizes, and stand far above all the other values. Data that is merely
/// large has no such gap.
std::optional<double> findFillThreshold(const Tensor& tensor, Reducer& reducer, const std::stop_token& stop)
{
    constexpr std::uint64_t mostSizes = 16;
    constexpr double narrowestGap = 8;
    const auto counts = countMagnitudes(tensor, reducer, stop);
    std::optional<double> threshold;
    std::uint64_t sizes = 0;
    std::uint64_t places = 0;
    for (auto size = counts.begin(); size != counts.end() && size->first >= smallestFill && sizes < mostSizes; ++size) {
        ++sizes;
        places += size->second;
        const auto below = std::next(size);
        const bool repeats = sizes == 1 || places >= 2 * sizes;
        if (repeats && below != counts.end() && size->first >= narrowestGap * below->first)
            threshold = size->first / 2;
    }
    return threshold;
}

Fills measureFills(const AlignedPair& pair, double threshold, const std::stop_token& stop)
{
    Fills fills{.threshold = threshold};
    std::mutex mutex;
    everyPiece({pair.a, pair.b}, stop, [&](const Piece& piece) {
        Fills part;
        for (std::size_t i = 0; i < piece[0].size(); ++i) {
            const double a = piece[0][i];
            const double b = piece[1][i];
            if (!isFillPlace(a, b, threshold))
                continue;
            ++part.count;
            if (a != b && !(isAtLimitOfADtype(a) && isAtLimitOfADtype(b)))
                part.error = std::max(part.error, std::abs((b - a) / a));
        }
        const std::scoped_lock lock(mutex);
        fills.count += part.count;
        fills.error = std::max(fills.error, part.error);
        return true;
    });
    return fills;
}

} // namespace

PairMetrics setFillsAside(const AlignedPair& pair, const PairMetrics& metrics, Reducer& reducer,
                          const std::stop_token& stop)
{
    if (metrics.identical() || metrics.largestRowNormOfA < smallestFill)
        return metrics;
    const std::optional<double> threshold = findFillThreshold(pair.a, reducer, stop);
    const Fills fills = threshold ? measureFills(pair, *threshold, stop) : Fills();
    if (fills.count == 0)
        return metrics;
    PairMetrics rest = measurePair(withoutFills(pair, fills), reducer, stop);
    rest.fills = fills;
    rest.relL2 = std::max(rest.relL2, fills.error);
    // Fill values that differ at all keep the pair from being identical.
    rest.maxAbs = metrics.maxAbs;
    rest.maxAbsIndex = metrics.maxAbsIndex;
    return rest;
}

AlignedPair withoutFills(const AlignedPair& pair, const Fills& fills)
{
    if (fills.count == 0)
        return pair;
    const auto blankA = [threshold = fills.threshold](std::span<double> values, const double* b) {
        for (double& a : values)
            a = isFillPlace(a, *b++, threshold) ? NAN : a;
    };
    const auto blankB = [threshold = fills.threshold](std::span<double> values, const double* a) {
        for (double& b : values)
            b = isFillPlace(*a++, b, threshold) ? NAN : b;
    };
    return {formulaTensor(pair.a, &pair.b, blankA), formulaTensor(pair.b, &pair.a, blankB), true};
}

} // namespace tl
