#include "model/compare/comparison.h"

#include "model/compare/activation_walk.h"
#include "model/compare/converted_pairs.h"
#include "model/compare/fills.h"
#include "model/compare/layout_fitting.h"
#include "model/compare/neighbour_causes.h"
#include "model/compare/pair_measurement.h"
#include "model/compare/parts.h"
#include "model/compare/precision.h"
#include "model/compare/rules.h"
#include "model/compare/transposed_matrices.h"
#include "model/core/display.h"
#include "model/reduce/reducer.h"
#include "model/runtime/scheduler.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tiling.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

bool mayNeedTiles(const TensorPair& pair)
{
    constexpr std::uint64_t smallBytes = 1 << 20;
    const bool isInOrder =
        pair.a->shape == pair.b->shape && pair.layout.isEmpty() && !isPermuted(*pair.a) && !isPermuted(*pair.b);
    return !isInOrder && pair.a->byteCount() > smallBytes;
}

void measurePairs(Comparison& comparison, Reducer& reducer, Progress& progress, const std::stop_token& stop,
                  const PairMeasured& report, const KnownPairs& known)
{
    std::vector<TensorPair>& pairs = comparison.pairs;
    const auto hasTwoShapes = [](const TensorPair& pair) { return pair.a->shape != pair.b->shape; };
    const std::vector<TensorPair> unmeasured =
        std::ranges::any_of(pairs, hasTwoShapes) ? pairs : std::vector<TensorPair>();
    measureEach(pairs, comparison, reducer, progress, stop, report, known);
    if (unmeasured.empty())
        return;
    for (const auto& [i, layout] : usualLayoutsOfOddPairs(pairs)) {
        pairs[i] = unmeasured.at(i);
        pairs[i].notes.emplace_back("laid out as the other layers and steps are");
        measureAndAnnotate(pairs[i], comparison, reducer, stop, layout);
    }
}

/// A wrong conversion is wrong in every layer, and a fine-tuned model has no cause in any. So the search goes from the
/// largest error down, and ends when it keeps failing.
void explainConversion(Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
{
    std::vector<TensorPair*> changed;
    for (TensorPair& pair : comparison.pairs) {
        if (pair.status == PairStatus::Changed && pair.isConverted && pair.needsExplaining())
            changed.push_back(&pair);
    }
    std::ranges::stable_sort(changed, std::greater<>(), &TensorPair::plottedError);
    int failuresLeft = 3;
    for (auto pair = changed.begin(); pair != changed.end() && failuresLeft != 0; ++pair) {
        addCause(comparison, **pair, reducer, stop);
        failuresLeft -= (*pair)->cause ? 0 : 1;
    }
}

} // namespace

std::string_view nameOf(Verdict verdict)
{
    constexpr std::array<std::string_view, 4> names{"identical", "close", "drift", "different"};
    return names[static_cast<std::size_t>(verdict)];
}

std::string_view nameOf(PairStatus status)
{
    constexpr std::array<std::string_view, 11> names{"pending",   "identical", "negligible", "cast",
                                                     "quantized", "close",     "drift",      "downstream",
                                                     "changed",   "diverges",  "unreadable"};
    return names[static_cast<std::size_t>(status)];
}

const std::string& TensorPair::name() const
{
    if (!nameOfPart.empty())
        return nameOfPart;
    return a != nullptr ? nameA() : nameB();
}

bool TensorPair::needsLayout() const
{
    return metrics &&
           (!layout.a.empty() || !layout.b.empty() || withoutUnitAxes(a->shape) != withoutUnitAxes(b->shape));
}

void TensorPair::notePartlyCompared(char side, std::uint64_t compared, const Tensor& tensor)
{
    if (compared == tensor.elementCount())
        return;
    isPartial = true;
    notes.push_back(
        fmt::format("only {} of {}'s tensor is compared", displayShare(compared, tensor.elementCount()), side));
}

std::string TensorPair::notesText() const
{
    std::string text;
    for (const std::string& note : notes)
        text += (text.empty() ? "" : "; ") + note;
    return text;
}

std::string TensorPair::remarks() const
{
    if (!cause)
        return notesText();
    return notes.empty() ? cause->detail : notesText() + "; " + cause->detail;
}

std::vector<std::string> Comparison::inputFiles() const
{
    std::vector<std::string> files = a->files;
    files.insert(files.end(), b->files.begin(), b->files.end());
    if (!options.ruleFile.empty())
        files.push_back(options.ruleFile);
    return files;
}

TensorList Comparison::unpaired() const
{
    TensorList tensors = onlyA;
    tensors.insert(tensors.end(), onlyB.begin(), onlyB.end());
    return tensors;
}

std::array<std::pair<const char*, const TensorList*>, 4> Comparison::unpairedByStatus() const
{
    return {{{"only in A", &onlyA},
             {"only in B", &onlyB},
             {"incidental in A", &incidentalA},
             {"incidental in B", &incidentalB}}};
}

TensorList Comparison::tensorsToMatch() const
{
    if (options.selection.include.empty() && options.selection.exclude.empty())
        return unpaired();
    TensorList tensors = allTensors(*a);
    std::ranges::copy(allTensors(*b), std::back_inserter(tensors));
    return tensors;
}

bool Comparison::masks(const TensorPair& pair) const
{
    return mask && mask->fits({.name = pair.a->name, .dtype = pair.a->dtype, .shape = pair.comparedShape()});
}

std::size_t Comparison::countOf(PairStatus status) const
{
    return static_cast<std::size_t>(std::ranges::count(pairs, status, &TensorPair::status));
}

const TensorPair* Comparison::firstNearTie() const
{
    const auto tie = std::ranges::find_if(pairs, &TensorPair::isNearTie);
    return tie == pairs.end() ? nullptr : &*tie;
}

const TensorPair* Comparison::inconclusiveTie() const
{
    const TensorPair* tie = firstNearTie();
    return tie != nullptr && tie->status == PairStatus::Drift ? tie : nullptr;
}

std::optional<std::size_t> Comparison::turningPoint() const
{
    const TensorPair* tie = firstDivergence ? nullptr : inconclusiveTie();
    return tie != nullptr ? std::optional<std::size_t>(tie - pairs.data()) : firstDivergence;
}

bool Comparison::isExplainedUnasked(std::size_t position) const
{
    // Each search reads its pair several times.
    constexpr std::size_t mostExplained = 32;
    const std::span gravest = std::span(divergences).first(std::min(divergences.size(), mostExplained));
    return position == firstDivergence || std::ranges::find(gravest, position) != gravest.end();
}

std::uint64_t bytesToCompare(const TensorPair& pair)
{
    // A pair may take only one expert out of a stack.
    const std::uint64_t elements = std::min(pair.a->elementCount(), pair.b->elementCount());
    const auto bytesOf = [&](const Tensor& side) {
        return elements == 0
                   ? 0
                   : static_cast<std::uint64_t>(__uint128_t{side.storedBytes()} * elements / side.elementCount());
    };
    return bytesOf(*pair.a) + bytesOf(*pair.b);
}

void measureEach(std::span<TensorPair> pairs, const Comparison& comparison, Reducer& reducer, Progress& progress,
                 const std::stop_token& stop, const PairMeasured& report, const KnownPairs& known)
{
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        progress.expect(pairs[i].a->elementCount());
        const std::uint64_t elements =
            known.contains(i) ? 0 : std::min(pairs[i].a->elementCount(), pairs[i].b->elementCount());
        bytes += elements * (elementBytes(pairs[i].a->dtype) + elementBytes(pairs[i].b->dtype));
    }
    const Hint expected = reducer.expectBytes(bytes);
    // The tiles of a permuted pair take too much memory for every spare thread to hold some.
    const auto runLoop = std::ranges::any_of(pairs, mayNeedTiles) ? parallelFor : parallelReads;
    runLoop(pairs.size(), stop, [&](std::uint64_t i) {
        if (const auto measured = known.find(i); measured != known.end())
            pairs[i] = measured->second;
        else
            measureAndAnnotate(pairs[i], comparison, reducer, stop);
        progress.advance(pairs[i].a->elementCount());
        if (report)
            report(i, pairs[i]);
    });
}

void evaluate(Comparison& comparison, Reducer& reducer, Progress& progress, const std::stop_token& stop,
              const PairMeasured& report, const KnownPairs& known)
{
    measurePairs(comparison, reducer, progress, stop, report, known);
    warnOfFirstTokens(comparison);
    comparison.precision = comparison.options.precision.value_or(inferPrecision(comparison));
    if (comparison.rule == Rule::Activations)
        addNeighbourCauses(comparison, stop);
    judge(comparison);
    for (const std::size_t position : comparison.divergences) {
        if (comparison.isExplainedUnasked(position))
            addCause(comparison, comparison.pairs[position], reducer, stop);
    }
    explainConversion(comparison, reducer, stop);
    // Whoever sees equal files called different must be told why, without asking.
    for (TensorPair& pair : comparison.pairs) {
        throwIfStopped(stop);
        if (pair.status == PairStatus::Changed && hasForgottenTransposition(pair))
            addCause(comparison, pair, reducer, stop);
    }
}

AlignedPair laidOutSides(const TensorPair& pair)
{
    return {laidOut(*pair.a, pair.layout.a),
            laidOut(*pair.b, pair.layout.allStepsOfB(pair.b->shape, pair.comparedShape()))};
}

AlignedPair alignedSides(const Comparison& comparison, const TensorPair& pair)
{
    AlignedPair sides = laidOutSides(pair);
    return comparison.masks(pair) ? comparison.mask->appliedTo(sides) : sides;
}

AlignedPair sidesToMeasure(const Comparison& comparison, const TensorPair& pair)
{
    AlignedPair sides = alignedSides(comparison, pair);
    sides.needsSharedError =
        comparison.rule == Rule::Activations && isFloat(pair.a->dtype) && isFloat(pair.b->dtype) && isAttention(pair);
    return sides;
}

AlignedPair judgedSides(const Comparison& comparison, const TensorPair& pair)
{
    const PairMetrics& metrics = pair.metrics.value();
    return withoutFills(alignedSides(comparison, pair), metrics.ignoredFills());
}

std::shared_ptr<const Cause> explain(const Comparison& comparison, const TensorPair& pair, Reducer& reducer,
                                     const std::stop_token& stop)
{
    // Of the causes that a sample shows, only damage at the end may have a fuller explanation.
    if (pair.cause && (pair.cause->undone || pair.cause->kind != CauseKind::Localized))
        return pair.cause;
    if (!pair.needsExplaining() || (!pair.metrics && pair.a->elementCount() != pair.b->elementCount()))
        return nullptr;
    if (std::optional<Cause> forgotten = findForgottenStep(comparison, pair, reducer, stop))
        return std::make_shared<const Cause>(std::move(*forgotten));
    // With fill values in the norms, any explanation would seem to hold.
    if (pair.metrics && pair.metrics->differsMostInFills())
        return nullptr;
    const double noise = isInteger(pair.a->dtype) && isInteger(pair.b->dtype) ? 0 : pair.noise;
    std::optional<Cause> cause = pair.metrics
                                     ? findCause(judgedSides(comparison, pair), *pair.metrics, noise, reducer, stop)
                                     : findReshape(*pair.a, *pair.b, noise, reducer, stop);
    if (cause && cause->kind == CauseKind::Permuted && hasForgottenTransposition(pair))
        cause->detail = "B holds this square matrix as A does, though the other matrices of the blocks are transposed";
    // llama.cpp reads a model in one way only, so there is no convention to accept.
    if (cause && pair.isConverted)
        cause->convention.clear();
    return cause ? std::make_shared<const Cause>(std::move(*cause)) : pair.cause;
}

void addCause(Comparison& comparison, TensorPair& pair, Reducer& reducer, const std::stop_token& stop)
try {
    pair.cause = explain(comparison, pair, reducer, stop);
} catch (const DeviceError&) {
    throw;
} catch (const Error& error) {
    comparison.errors.push_back(error);
    comparison.warnings.push_back("the search for a cause failed for " + pair.name() + ": " + error.cause());
}

} // namespace tl
