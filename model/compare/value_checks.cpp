#include "model/compare/value_checks.h"

#include "model/compare/paired_values.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <atomic>

namespace tl {
namespace {

struct Flushes {
    std::atomic<std::uint64_t> nonZero = 0;
    std::atomic<std::uint64_t> flushed = 0;
};

/// PyTorch takes an F64 value to a narrow dtype by way of F32, which now and then gives the neighbouring value.
bool isRoundingOf(double wide, double roundedOnce, double narrow, DType dtype)
{
    return isSameValue(roundedOnce, narrow) || roundTo(dtype, roundTo(DType::F32, wide)) == narrow;
}

bool roundsTo(const Tensor& wide, DType dtype, const Tensor& narrow, Flushes& flushes, const std::stop_token& stop)
{
    return everyPiece({wide, narrow}, stop, [&](const Piece& piece) {
        std::vector<double> rounded = piece[0];
        roundAll(dtype, rounded);
        std::uint64_t nonZero = 0;
        std::uint64_t flushed = 0;
        for (std::size_t i = 0; i < rounded.size(); ++i) {
            if (!isRoundingOf(piece[0][i], rounded[i], piece[1][i], dtype))
                return false;
            nonZero += std::abs(piece[0][i]) > 0 ? 1 : 0;
            flushed += piece[0][i] != 0 && piece[1][i] == 0 ? 1 : 0;
        }
        flushes.nonZero += nonZero;
        flushes.flushed += flushed;
        return true;
    });
}

bool fitsDtype(const Tensor& tensor, DType dtype, const std::stop_token& stop)
{
    return tensor.dtype == dtype || everyPiece({tensor}, stop, [&](const Piece& piece) {
               std::vector<double> rounded = piece.front();
               roundAll(dtype, rounded);
               return std::ranges::equal(rounded, piece.front(), isSameValue);
           });
}

/// The gap between 1 and the next value, which is twice the relative error of rounding a value within range.
double epsilonOf(DType dtype)
{
    double epsilon = 1;
    while (roundTo(dtype, 1 + epsilon / 2) - 1 == epsilon / 2)
        epsilon /= 2;
    return epsilon;
}

} // namespace

ValueGrain grainOf(const Tensor& tensor, const std::stop_token& stop)
{
    if (!isFloat(tensor.dtype) || tensor.elementCount() < fewestElementsToVote)
        return {};
    const Tensor values = tensor.storedValues ? *tensor.storedValues : inStorageOrder(withoutBroadcast(tensor));
    const bool isWhole = everyPiece({values}, stop, [](const Piece& piece) {
        return std::ranges::all_of(piece.front(), [](double value) { return isSameValue(value, std::trunc(value)); });
    });
    if (isWhole)
        return {};
    return {.votes = true,
            .fitsBf16 = fitsDtype(values, DType::BF16, stop),
            .fitsF16 = tensor.dtype != DType::BF16 && fitsDtype(values, DType::F16, stop)};
}

bool isAllZero(const Tensor& tensor, const std::stop_token& stop)
{
    return everyPiece({tensor}, stop, [](const Piece& piece) {
        return std::ranges::all_of(piece.front(), [](double value) { return value == 0; });
    });
}

CastCheck checkCast(const AlignedPair& pair, const PairMetrics& metrics, DType storedA, DType storedB,
                    const std::stop_token& stop)
{
    if (!isFloat(storedA) || !isFloat(storedB) || storedA == storedB)
        return {};
    for (const bool isAWider : {true, false}) {
        const DType wide = isAWider ? storedA : storedB;
        const DType narrow = isAWider ? storedB : storedA;
        Flushes flushes;
        if (info(wide).bits < info(narrow).bits ||
            !roundsTo(isAWider ? pair.a : pair.b, narrow, isAWider ? pair.b : pair.a, flushes, stop))
            continue;
        // Healthy weights have a few values that are subnormal in F16, or too small for it.
        constexpr double harmlessError = 0.01;
        const bool losesMuch = metrics.relL2 > std::max(epsilonOf(narrow), harmlessError);
        const bool flushesMany = flushes.flushed > 1 && 4 * flushes.flushed > flushes.nonZero;
        const bool isRuinous = metrics.nonFiniteDifferences != 0 || losesMuch || flushesMany;
        return {isRuinous ? CastOutcome::Ruinous : CastOutcome::Faithful, flushes.flushed};
    }
    return {};
}

CastCheck checkScaledCast(const AlignedPair& pair, const PairMetrics& metrics, DType storedA, DType storedB,
                          const std::stop_token& stop)
{
    if (!isFloat(storedA) || !isFloat(storedB) || metrics.identical() || metrics.nonFiniteDifferences != 0)
        return {};
    // The floor is for subnormal values, whose rounding does not shrink with them.
    const double epsilon = std::max(epsilonOf(storedA), epsilonOf(storedB));
    const bool isRounded = countOutsideTolerance(pair, epsilon * metrics.rmsA / 16, 2 * epsilon, stop) == 0;
    return {isRounded ? CastOutcome::Faithful : CastOutcome::NoCast};
}

CastCheck checkOffsetCast(const AlignedPair& pair, const PairMetrics& metrics, double offset, DType shifted,
                          DType plain, const std::stop_token& stop)
{
    if (!isFloat(shifted) || !isFloat(plain) || metrics.identical() || metrics.nonFiniteDifferences != 0)
        return {};
    // llama.cpp's converter widens BF16 before it adds, but not F16.
    const double epsilon = std::max(epsilonOf(shifted), plain == DType::F16 ? epsilonOf(plain) : 0);
    const bool isRounded = countOutsideTolerance(pair, epsilon * std::abs(offset), epsilon, stop) == 0;
    return {isRounded ? CastOutcome::Faithful : CastOutcome::NoCast};
}

CastCheck checkMergedCast(const AlignedPair& pair, const PairMetrics& metrics, DType storedB, double largestChange,
                          bool isRescaled, const std::stop_token& stop)
{
    if (!isFloat(storedB) || info(storedB).bits < 16 || metrics.identical() || metrics.nonFiniteDifferences != 0)
        return {};
    // Each element is held to its own rounding. A limit on the norm would pass a model that lacks a small update.
    // F32 gets more than its rounding, since sums in another order differ by that much.
    const double rounding = std::max(epsilonOf(storedB) / 2, 4 * epsilonOf(DType::F32));
    constexpr double smallestHalf = 0x1p-24;
    const double ofUpdate = 2 * rounding * largestChange + (storedB == DType::F16 ? smallestHalf : 0);
    const bool isRounded = countOutsideTolerance(pair, ofUpdate, (isRescaled ? 4 : 1) * rounding, stop) == 0;
    return {isRounded ? CastOutcome::Faithful : CastOutcome::NoCast};
}

std::uint64_t countOutsideTolerance(const AlignedPair& pair, double atol, double rtol, const std::stop_token& stop)
{
    std::atomic<std::uint64_t> outside = 0;
    const auto count = [&](const Piece& piece) {
        std::uint64_t found = 0;
        for (std::size_t i = 0; i < piece[0].size(); ++i) {
            const double a = piece[0][i];
            const double b = piece[1][i];
            const double distance = piece[2][i];
            found += distance > atol + rtol * std::abs(a) && std::isfinite(a) && std::isfinite(b) ? 1 : 0;
        }
        outside += found;
        return true;
    };
    everyPiece({realTensor(pair.a), realTensor(pair.b), differenceTensor(pair, DifferenceKind::Absolute)}, stop, count);
    return outside;
}

} // namespace tl
