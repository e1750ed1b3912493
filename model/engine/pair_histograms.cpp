#include "model/engine/pair_histograms.h"

#include <algorithm>

namespace tl {
namespace {

/// From the lowest value to the highest, since a few outliers may be all that differs.
std::vector<Histogram> wholeHistograms(Engine& engine, const Subjects& subjects, const Call& call)
{
    constexpr std::uint32_t bins = 64;
    ValueRange range = ValueRange::none();
    for (const Summary& summary : engine.ask(requests::Summarize{subjects}, call))
        range = range.unitedWith(summary.finiteRange());
    return engine.ask(requests::CountInBins{subjects, range.nonEmpty(), bins}, call);
}

double drawableError(const TensorPair& pair)
{
    return pair.metrics && !isComplex(pair.a->dtype) && !isComplex(pair.b->dtype) ? pair.plottedError() : 0;
}

} // namespace

std::optional<PairHistograms> histogramsOfTellingPair(Engine& engine, const ComparisonPtr& comparison, const Call& call)
{
    const std::vector<TensorPair>& pairs = comparison->pairs;
    const auto worst = static_cast<std::size_t>(std::ranges::max_element(pairs, {}, drawableError) - pairs.begin());
    const std::size_t position = comparison->turningPoint().value_or(worst);
    if (pairs.empty() || drawableError(pairs[position]) == 0)
        return std::nullopt;
    const TensorPair& pair = pairs[position];
    const PairView view{comparison, position, pair.layout, pair.metrics.value().fills};
    const auto layer = [&](PairLayer::Part part) { return Subject{PairLayer{view, part}}; };
    return PairHistograms{position,
                          wholeHistograms(engine, {layer(PairLayer::Part::A), layer(PairLayer::Part::B)}, call),
                          wholeHistograms(engine, {layer(PairLayer::Part::Difference)}, call)};
}

} // namespace tl
