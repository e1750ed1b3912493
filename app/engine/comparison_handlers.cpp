#include "app/engine/handlers.h"
#include "app/engine/parts/divided_comparison.h"
#include "app/engine/subject_values.h"
#include "model/compare/found_rules.h"
#include "model/compare/pairing.h"
#include "model/compare/value_matching.h"
#include "model/core/limits.h"
#include "model/stats/inspector.h"

namespace tl {
namespace {

ValueRange finiteRangeOf(const Tensor& tensor, const Work& work)
{
    return Inspector(tensor, work.reducer, work.stop).distribution()->summary.finiteRange();
}

} // namespace

ComparisonPtr handle(const requests::Pair& request, const Work& work)
{
    return std::make_shared<const Comparison>(pairTensors(request.a, request.b, request.options, work.stop));
}

SuggestedRules handle(const requests::SuggestPairs& request, const Work& work)
{
    CompareOptions byNames = request.paired->options;
    byNames.matchValues = false;
    Comparison matched = pairTensors(request.paired->a, request.paired->b, byNames, work.stop);
    const std::size_t pairedByNames = matched.pairs.size();
    matched.errors.clear();
    pairByValues(matched, work.stop);
    return {layoutRulesOf(matched, std::span(matched.pairs).subspan(pairedByNames)), matched.errors};
}

ComparisonPtr handle(const requests::Measure& request, const Work& work)
{
    requireValidRequest(!request.paired->verdict, "comparison");
    TakenPairs taken;
    if (!request.results.empty()) {
        taken = takeResults(*request.paired, request.results, work.stop);
        work.post({.resultsUse = taken.use});
    }
    auto judged = std::make_shared<Comparison>(*request.paired);
    evaluate(
        *judged, work.reducer, work.progress, work.stop,
        [&](std::size_t position, const TensorPair& pair) { work.post({.pairs = {{position, pair}}}); }, taken.known);
    return judged;
}

CausePtr handle(const requests::Explain& request, const Work& work)
{
    return explain(*request.judged, pairAt(*request.judged, request.position), work.reducer, work.stop);
}

PairErrors handle(const requests::ProfileErrors& request, const Work& work)
{
    constexpr std::uint32_t densityBins = 96;
    const auto* layer = std::get_if<PairLayer>(&request.difference.origin);
    requireValidRequest(layer != nullptr, "pair");
    requireValidRequest(request.bins != 0 && request.bins <= limits::histogramBins, "number of bins");

    const AlignedPair sides = sidesOf(layer->pair);
    const Tensor difference = valuesOf(request.difference);
    const ValueRange valueRange = finiteRangeOf(sides.a, work).unitedWith(finiteRangeOf(sides.b, work));
    const Bins differenceBins = equalBins(finiteRangeOf(difference, work), request.bins);
    return {profilePair(sides, work.stop), measureDensity(sides, equalBins(valueRange, densityBins), work.stop),
            Inspector(difference, work.reducer, work.stop).histogram(differenceBins)};
}

} // namespace tl
