#include "model/compare/pair_measurement.h"

#include "model/compare/fills.h"
#include "model/compare/layout_fitting.h"
#include "model/compare/quantization.h"
#include "model/compare/value_checks.h"
#include "model/core/display.h"
#include "model/layout/assembly.h"
#include "model/layout/step_text.h"
#include "model/lora/update_figures.h"
#include "model/reduce/reducer.h"
#include "model/tensor/rearrange.h"
#include <fmt/core.h>

namespace tl {
namespace {

void noteLayout(TensorPair& pair)
{
    const Layout& layout = pair.layout;
    const std::string shapes = displayList(pair.a->shape) + " in A, " + displayList(pair.b->shape) + " in B";
    if (!pair.metrics) {
        pair.notes.push_back("the shapes differ: " + shapes +
                             (pair.isConverted && !layout.isEmpty() ? ", before " + layout.text() : ""));
        return;
    }
    if (pair.isConverted && (!layout.a.empty() || !layout.b.empty()))
        pair.notes.push_back("the conversion is undone by " + layout.text());
    else if (!layout.a.empty() || !layout.b.empty())
        pair.notes.push_back(fmt::format("laid out to fit ({}): {}", layout.text(), shapes));
    const Shape common = pair.comparedShape();
    if (withoutUnitAxes(shapeAfter(pair.b->shape, layout.b).value()) != withoutUnitAxes(common))
        pair.notes.push_back(layout.a.empty() && layout.b.empty() ? "B was reshaped to fit: " + shapes
                                                                  : "then B was reshaped to " + displayList(common));
    else if (layout.a.empty() && layout.b.empty() && pair.a->shape != pair.b->shape)
        pair.notes.push_back("axes of size 1 were dropped: " + shapes);
    if (!layout.accepted.empty())
        pair.notes.push_back("accepted as a convention, and undone by " + stepsText(layout.accepted));
}

/// For a pair whose common part was found while measuring. Pairing notes the parts that it takes itself.
void noteCommonPart(TensorPair& pair)
{
    const std::uint64_t common = elementsOf(pair.comparedShape());
    pair.notePartlyCompared('A', common, *pair.a);
    pair.notePartlyCompared('B', common, *pair.b);
}

void noteFills(TensorPair& pair)
{
    const Fills& fills = pair.metrics->fills;
    if (fills.count == 0)
        return;
    std::string note = counted(fills.count, "fill value") + " left out of the norms";
    if (fills.error != 0)
        note += ", though they differ by a relative error of up to " + displayNumber(fills.error, 2);
    pair.notes.push_back(std::move(note));
}

void noteCast(TensorPair& pair, const CastCheck& cast)
{
    if (cast.flushed != 0)
        pair.notes.push_back("the cast turns " + counted(cast.flushed, "value") + " into zero");
    else if (cast.outcome == CastOutcome::Ruinous)
        pair.notes.emplace_back("the values do not fit the dtype that they were cast to");
}

CastCheck checkCastThroughLayout(const TensorPair& pair, const AlignedPair& sides, const std::stop_token& stop)
{
    const Layout& layout = pair.layout;
    if (layout.has<ScaleStep>())
        return checkScaledCast(sides, *pair.metrics, pair.a->dtype, pair.b->dtype, stop);
    for (const Steps* steps : {&layout.a, &layout.b, &layout.accepted}) {
        const auto [shifted, plain] = steps == &layout.a ? std::pair(pair.a, pair.b) : std::pair(pair.b, pair.a);
        for (const LayoutStep& step : *steps) {
            if (const auto* offset = std::get_if<OffsetStep>(&step))
                return checkOffsetCast(sides, *pair.metrics, offset->amount, shifted->dtype, plain->dtype, stop);
        }
    }
    return checkCast(sides, *pair.metrics, pair.a->dtype, pair.b->dtype, stop);
}

/// For a pair of which one side has an adapter merged in here, and the other may have had it merged in elsewhere.
CastCheck checkMerge(TensorPair& pair, const AlignedPair& sides, Reducer& reducer, const std::stop_token& stop)
{
    const auto isMerged = [](const Tensor* tensor) { return tensor->update && tensor->update->base.source; };
    if (isMerged(pair.a) == isMerged(pair.b))
        return {};
    const auto [merged, other] = isMerged(pair.a) ? std::pair(pair.a, pair.b) : std::pair(pair.b, pair.a);
    const LoraUpdate& update = *merged->update;
    const CastCheck cast =
        checkMergedCast(isMerged(pair.a) ? sides : AlignedPair{sides.b, sides.a}, *pair.metrics, other->dtype,
                        largestChangeOf(update, reducer, stop), update.isRescaled, stop);
    if (cast.outcome == CastOutcome::Faithful)
        pair.notes.push_back("the rounding of a merge in " + std::string(other->typeName()) +
                             " explains the difference");
    return cast;
}

/// The gravest note comes last, where the verdict's text looks for it.
void checkValues(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
{
    const AlignedPair sides = sidesToMeasure(comparison, pair);
    PairMetrics& metrics = *pair.metrics;
    if (comparison.masks(pair))
        pair.notes.push_back((comparison.mask->hidesAll() ? "wholly masked by " : "masked by ") +
                             comparison.mask->tensor->name);
    if (isFloat(pair.a->dtype) && isFloat(pair.b->dtype))
        metrics = setFillsAside(sides, metrics, reducer, stop);
    noteFills(pair);
    // A stack of experts is in hundreds of pairs, and must not be read whole for each.
    const auto partOfSide = [](const Tensor& tensor, const Steps& steps) {
        return firstPartOf(tensor.shape, steps) ? laidOut(tensor, {steps.front()}) : tensor;
    };
    metrics.grainA = grainOf(partOfSide(*pair.a, pair.layout.a), stop);
    metrics.grainB = grainOf(partOfSide(*pair.b, pair.layout.b), stop);
    CastCheck cast = checkCastThroughLayout(pair, sides, stop);
    if (cast.outcome == CastOutcome::NoCast && !metrics.identical())
        cast = checkMerge(pair, sides, reducer, stop);
    metrics.cast = cast.outcome;
    noteCast(pair, cast);
    if (comparison.rule == Rule::Weights && !pair.limit && cast.outcome == CastOutcome::NoCast) {
        if (std::string reason = whyNotOnlyQuantized(pair); !reason.empty())
            pair.notes.push_back(std::move(reason));
    }
    if (comparison.rule == Rule::Allclose && !metrics.identical()) {
        metrics.outsideTolerance = countOutsideTolerance(sides, comparison.options.atol.value_or(defaultAtol),
                                                         comparison.options.rtol.value_or(defaultRtol), stop);
        if (metrics.outsideTolerance != 0)
            pair.notes.push_back("the tolerance is exceeded in " + counted(metrics.outsideTolerance, "place"));
    }
    if (metrics.nonFiniteDifferences != 0)
        pair.notes.push_back("one side has a NaN or Inf that the other lacks, in " +
                             counted(metrics.nonFiniteDifferences, "place"));
}

} // namespace

void measureAndAnnotate(TensorPair& pair, const Comparison& comparison, Reducer& reducer, const std::stop_token& stop,
                        const std::optional<Layout>& layout)
try {
    if (pair.limit)
        pair.notes.push_back("limit " + displayExactNumber(*pair.limit));
    if (!pair.a->unavailable.empty())
        throw Error(pair.a->unavailable, comparison.a->path, pair.a->name);
    if (!pair.b->unavailable.empty())
        throw Error(pair.b->unavailable, comparison.b->path, pair.b->name);
    const bool needsPart = !pair.layout.commonShape(pair.a->shape, pair.b->shape);
    measureBestLayout(pair, layout ? std::vector{*layout} : layoutCandidates(pair, comparison), comparison, reducer,
                      stop);
    noteLayout(pair);
    if (pair.metrics && needsPart)
        noteCommonPart(pair);
    if (pair.metrics)
        checkValues(pair, comparison, reducer, stop);
} catch (const DeviceError&) {
    throw;
} catch (const Error& error) {
    pair.metrics.reset();
    pair.error = error;
    pair.notes.push_back(error.cause());
}

} // namespace tl
