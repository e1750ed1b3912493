#include "model/compare/neighbour_causes.h"

#include "model/compare/layer_sample.h"
#include "model/compare/near_ties.h"
#include "model/core/display.h"
#include "model/core/text.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

using Terms = std::vector<const TensorPair*>;

/// How far back a layer's input or a router's scores may lie.
constexpr std::size_t nearPairs = 4;
/// The residual that is added to a branch lies a whole branch back.
constexpr std::size_t pairsInABranch = 16;

bool comparesRealFloats(const TensorPair& pair)
{
    return pair.metrics && isFloat(pair.a->dtype) && isFloat(pair.b->dtype) && elementsOf(pair.comparedShape()) != 0;
}

bool hasSameRows(const TensorPair& pair, const TensorPair& other)
{
    const Shape shape = pair.comparedShape();
    const Shape otherShape = other.comparedShape();
    return elementsOf(shape) == elementsOf(otherShape) && rowLengthOf(shape) == rowLengthOf(otherShape);
}

/// As a dropout does, or a module that returns its last child's output.
bool repeatsValuesOfA(const TensorPair& pair, const TensorPair& other)
{
    return pair.metrics->rmsA == other.metrics->rmsA &&
           pair.metrics->largestRowNormOfA == other.metrics->largestRowNormOfA;
}

/// Those among the `reach` pairs before it that could be its input, the nearest first and none twice.
Terms possibleInputs(const Comparison& comparison, std::size_t position, std::size_t reach)
{
    Terms found;
    for (std::size_t back = 1; back <= std::min(position, reach); ++back) {
        const TensorPair& pair = comparison.pairs[position - back];
        // If both sides followed a third, neither has what they went on with.
        const bool isKnown = !(pair.a->isFollowed && pair.b->isFollowed);
        if (comparesRealFloats(pair) && isKnown && hasSameRows(pair, comparison.pairs[position]) &&
            (found.empty() || !repeatsValuesOfA(pair, *found.back())))
            found.push_back(&pair);
    }
    return found;
}

/// The input of a norm is often a sum that no module returns: a branch and its residual, or three embeddings.
std::vector<Terms> possibleSums(const Comparison& comparison, std::size_t position)
{
    const std::string name = asciiLower(comparison.pairs[position].name());
    if (!mentions(name.substr(name.rfind('.') + 1), {"norm", "ln"}))
        return {};
    const Terms terms = possibleInputs(comparison, position, pairsInABranch);
    std::vector<Terms> sums;
    for (std::size_t i = 1; i < terms.size(); ++i)
        sums.push_back({terms[0], terms[i]});
    if (terms.size() >= 3)
        sums.push_back({terms[0], terms[1], terms[2]});
    return sums;
}

/// A loop that stops short leaves a few zeros, whose error is lost in the noise of 16 bits.
std::optional<Cause> findUnwrittenEnd(const LayerSample& sample)
{
    constexpr std::size_t fewestZeros = 4;
    const std::size_t count = std::min<std::uint64_t>(sample.size(), 1024);
    const std::vector<double> b = sample.output(WhichSide::B, count);
    const auto zeros = static_cast<std::size_t>(
        std::find_if(b.rbegin(), b.rend(), [](double value) { return value != 0; }) - b.rbegin());
    const std::size_t written = count - zeros;
    // Where B has zeros elsewhere, as after a ReLU or an underflow, more of them show nothing.
    if (zeros < fewestZeros || written < 4 * zeros ||
        std::ranges::count(b, 0.0) > std::ssize(b) / 50 + static_cast<std::ptrdiff_t>(zeros))
        return std::nullopt;
    const std::vector<double> a = sample.output(WhichSide::A, count);
    double squaredErrors = 0;
    double squares = 0;
    for (std::size_t i = 0; i < written; ++i) {
        if (std::isfinite(a[i]) && std::isfinite(b[i])) {
            squaredErrors += (b[i] - a[i]) * (b[i] - a[i]);
            squares += a[i] * a[i];
        }
    }
    const double noise = std::sqrt(squaredErrors / static_cast<double>(written));
    const auto lost =
        std::ranges::count_if(std::span(a).last(zeros), [&](double value) { return std::abs(value) > 3 * noise; });
    if (2 * static_cast<std::size_t>(lost) < zeros || lost < 3)
        return std::nullopt;
    return Cause{
        .kind = CauseKind::Localized,
        .detail = fmt::format("B leaves its last {} at zero, as a loop that stops short does", counted(zeros, "value")),
        .relL2After = std::sqrt(squaredErrors / squares)};
}

std::optional<Cause> findLayerCause(const Comparison& comparison, std::size_t position)
{
    const TensorPair& pair = comparison.pairs[position];
    const Terms inputs = possibleInputs(comparison, position, nearPairs);
    if (!inputs.empty() && repeatsValuesOfA(pair, *inputs.front()) &&
        (inputs.front()->b->isFollowed || inputs.front()->a->isFollowed ||
         pair.metrics->rmsB == inputs.front()->metrics->rmsB))
        return std::nullopt;
    const bool canFitNorm = !isNarrow(workingDType(pair, WhichSide::A));
    for (const TensorPair* input : inputs) {
        const LayerSample sample(comparison, pair, {input});
        if (std::optional<Cause> cause = findOtherActivation(sample))
            return cause;
        if (std::optional<Cause> cause = canFitNorm ? findOtherNorm(sample, comparison.precision) : std::nullopt)
            return cause;
    }
    for (const Terms& sum : canFitNorm ? possibleSums(comparison, position) : std::vector<Terms>()) {
        if (std::optional<Cause> cause = findOtherNorm({comparison, pair, sum}, comparison.precision))
            return cause;
    }
    return findUnwrittenEnd({comparison, pair, {}});
}

std::optional<Cause> findNeighbourCause(const Comparison& comparison, std::size_t position, const std::stop_token& stop)
{
    const TensorPair& pair = comparison.pairs[position];
    if (!pair.metrics || pair.metrics->identical() || pair.metrics->nonFiniteDifferences != 0 || pair.limit)
        return std::nullopt;
    if (comparesRealFloats(pair))
        return findLayerCause(comparison, position);
    if (!isInteger(pair.a->dtype) || !isInteger(pair.b->dtype))
        return std::nullopt;
    for (std::size_t back = 1; back <= std::min(position, nearPairs); ++back) {
        const TensorPair& scores = comparison.pairs[position - back];
        if (std::optional<Cause> tie =
                comparesRealFloats(scores) ? findNearTie(comparison, pair, scores, stop) : std::nullopt)
            return tie;
    }
    return std::nullopt;
}

} // namespace

void addNeighbourCauses(Comparison& comparison, const std::stop_token& stop)
{
    if (!comparison.orderIsRecorded)
        return;
    std::vector<std::optional<Error>> failures(comparison.pairs.size());
    parallelFor(comparison.pairs.size(), stop, [&](std::uint64_t i) {
        try {
            if (std::optional<Cause> cause = findNeighbourCause(comparison, i, stop))
                comparison.pairs[i].cause = std::make_shared<const Cause>(std::move(*cause));
        } catch (const Error& error) {
            failures[i] = error;
        }
    });
    // A file that was read a moment ago has changed, and a bug may have gone unseen.
    for (std::size_t i = 0; i < failures.size(); ++i) {
        if (failures[i]) {
            comparison.errors.push_back(*failures[i]);
            comparison.unread.push_back(comparison.pairs[i].name() +
                                        " could not be read again: " + failures[i]->cause());
        }
    }
}

} // namespace tl
