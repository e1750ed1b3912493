#include "model/compare/cause.h"

#include "model/compare/explanations.h"
#include "model/compare/paired_values.h"
#include "model/core/display.h"
#include "model/tensor/rearrange.h"
#include <atomic>

namespace tl {
namespace {

/// Fewer values fit some explanation by chance.
constexpr std::uint64_t fewestElementsToExplain = 4;

/// Wrong explanations, which most are, fail within the first few values.
bool staysWithin(const AlignedPair& pair, double squaredBudget, const std::stop_token& stop)
{
    std::atomic<double> spent = 0;
    return everyPiece({differenceTensor(pair, DifferenceKind::Signed)}, stop, [&](const Piece& piece) {
        double squares = 0;
        for (const double error : piece.front())
            squares += error * error;
        return (spent += squares) <= squaredBudget;
    });
}

} // namespace

std::string_view nameOf(CauseKind kind)
{
    constexpr std::array<std::string_view, 12> names{"permuted",          "scaled",      "offset",    "shifted",
                                                     "channels_reversed", "interleaved", "localized", "rounded",
                                                     "activation",        "epsilon",     "variance",  "near_tie"};
    return names[static_cast<std::size_t>(kind)];
}

std::optional<Cause> findCause(const AlignedPair& pair, const PairMetrics& metrics, double noise, Reducer& reducer,
                               const std::stop_token& stop)
{
    if (pair.a.elementCount() < fewestElementsToExplain || metrics.identical())
        return std::nullopt;
    const auto firstThatHolds = [&](std::vector<Cause> candidates) -> std::optional<Cause> {
        for (Cause& cause : candidates) {
            // Where the error is barely above the noise, shaving a little off it explains nothing.
            const double target = cause.kind == CauseKind::Localized || metrics.nonFiniteDifferences != 0
                                      ? noise
                                      : std::min(noise, metrics.relL2 / 2);
            const double budget = std::pow(target * metrics.rmsA, 2) * static_cast<double>(pair.a.elementCount());
            if (!staysWithin(cause.undone.value(), budget * 1.001, stop))
                continue;
            const PairMetrics after = measurePair(cause.undone.value(), reducer, stop);
            cause.relL2After = after.relL2;
            if (after.relL2 <= target && after.nonFiniteDifferences == 0)
                return std::move(cause);
        }
        return std::nullopt;
    };
    std::optional<Cause> cause = firstThatHolds(rearrangements(pair));
    // The other explanations are fitted in doubles, whose rounding would make the largest integers seem to agree.
    const bool exceedsDoubles =
        (isWideInteger(pair.a.dtype) || isWideInteger(pair.b.dtype)) && metrics.largestRowNormOfA >= 0x1p53;
    if (isComplex(pair.a.dtype) || isComplex(pair.b.dtype) || exceedsDoubles)
        return cause;
    if (!cause)
        cause = firstThatHolds(roundings(pair));
    return cause ? cause : firstThatHolds(fittedExplanations(pair, profilePair(pair, stop), noise));
}

std::optional<Cause> findReshape(const Tensor& a, const Tensor& b, double noise, Reducer& reducer,
                                 const std::stop_token& stop)
{
    const AlignedPair undone{a, reshapedTensor(b, a.shape)};
    const PairMetrics after = measurePair(undone, reducer, stop);
    if (after.relL2 > noise || after.nonFiniteDifferences != 0)
        return std::nullopt;
    return Cause{CauseKind::Permuted, "B is A reshaped to " + displayList(b.shape), undone, after.relL2};
}

} // namespace tl
