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
constexpr double smallestUsualFill = 9000;
/// A fill of -1e3, or one of -1e4 that has been scaled with the scores, is still larger than this.
constexpr double smallestFill = 500;

/// Code that fills with the lowest value of its dtype means the same thing in F16 as in F32.
bool isAtLimitOfADtype(double value)
{
    const double magnitude = std::abs(value);
    return (magnitude > 65'000 && magnitude <= 65'536) || magnitude > 3.3e38;
}

bool isFillPlace(double a, double b, double threshold)
{
    return std::abs(a) >= threshold && std::abs(b) >= std::min(threshold, smallestUsualFill) && std::isfinite(a) &&
           std::isfinite(b) && (a < 0) == (b < 0);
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

/// The values of a tensor down to some magnitude.
struct LargestValues {
    double smallest = 0;
    /// The next magnitude in the tensor.
    double below = 0;
    /// How many magnitudes they have, and how many places they take.
    std::uint64_t sizes = 0;
    std::uint64_t places = 0;
};

/// Fill values are huge, repeat, and stand far above all the other values. Data that is merely large has no such gap,
/// and the outliers of a model's activations are too few for their size.
bool areFills(const LargestValues& values, std::uint64_t elementCount)
{
    // A fill that was multiplied by other values has many sizes.
    constexpr double widestGapOfData = 1e4;
    if (values.below > 0 && values.smallest >= std::max(1e6, widestGapOfData * values.below))
        return true;
    constexpr std::uint64_t mostSizes = 16;
    constexpr double narrowestGap = 8;
    if (values.sizes > mostSizes || values.smallest < narrowestGap * values.below)
        return false;
    if (values.places == 1)
        return values.smallest >= 32'000 || std::abs(values.smallest - 1e4) < 100;
    const bool isCommon = values.places >= elementCount / 50;
    return values.places >= 2 * values.sizes && (values.smallest >= smallestUsualFill || isCommon);
}

std::optional<double> findFillThreshold(const Tensor& tensor, Reducer& reducer, const std::stop_token& stop)
{
    const auto counts = countMagnitudes(tensor, reducer, stop);
    std::optional<double> threshold;
    LargestValues values;
    for (auto size = counts.begin(); size != counts.end() && size->first >= smallestFill; ++size) {
        const auto below = std::next(size);
        if (below == counts.end())
            break;
        values = {size->first, below->first, values.sizes + 1, values.places + size->second};
        if (areFills(values, tensor.elementCount()))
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
    return {formulaTensor(pair.a, &pair.b, blankA), formulaTensor(pair.b, &pair.a, blankB), true,
            pair.needsSharedError};
}

} // namespace tl
