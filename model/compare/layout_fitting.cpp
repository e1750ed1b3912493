#include "model/compare/layout_fitting.h"

#include "model/compare/alignment.h"
#include "model/compare/axis_orders.h"
#include "model/compare/paired_values.h"
#include "model/compare/value_sample.h"
#include "model/core/display.h"
#include "model/layout/step_text.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <fmt/core.h>
#include <random>

namespace tl {
namespace {

/// How badly a layout fits.
struct Misfit {
    std::uint64_t nonFiniteDifferences = 0;
    double relL2 = 0;

    auto operator<=>(const Misfit&) const = default;
};

struct RankedLayout {
    Layout layout;
    /// Where no sample was taken this shows no error, so the candidate is measured in full.
    Misfit sampled;
};

Misfit misfitOf(const PairMetrics& metrics)
{
    return {metrics.nonFiniteDifferences, metrics.relL2};
}

/// Values from all over a tensor, at the same places for each tensor of its size.
Tensor scatteredSampleOf(const Tensor& tensor)
{
    constexpr std::uint64_t count = 128;
    const Tensor real = realTensor(tensor);
    const SideReader reader(real);
    std::mt19937_64 random(reader.size());
    std::string bytes;
    for (std::uint64_t i = 0; i < count; ++i)
        bytes.append(reinterpret_cast<const char*>(reader.readValues(random() % reader.size(), 1).data()),
                     sizeof(double));
    Tensor sample{.dtype = DType::F64, .shape = {count}};
    sample.attach(memorySource(std::move(bytes), tensor.source->file()), 0);
    return sample;
}

/// For a large pair, those that a sample favours come first.
std::vector<RankedLayout> rankedBySample(TensorPair pair, const std::vector<Layout>& layouts,
                                         const Comparison& comparison, Reducer& reducer, const std::stop_token& stop)
{
    constexpr std::uint64_t mostElementsWithoutSample = 1 << 16;
    std::vector<RankedLayout> ranked;
    ranked.reserve(layouts.size());
    for (const Layout& layout : layouts)
        ranked.push_back({layout});
    if (ranked.size() < 2 || pair.a->elementCount() <= mostElementsWithoutSample)
        return ranked;
    std::optional<Tensor> sampleOfA;
    for (RankedLayout& candidate : ranked) {
        // Most candidates differ only in B's steps, and so share one sample of A.
        const bool needsSample = !sampleOfA || candidate.layout.a != pair.layout.a;
        pair.layout = candidate.layout;
        const AlignedPair sides = alignedSides(comparison, pair);
        if (needsSample)
            sampleOfA = scatteredSampleOf(sides.a);
        candidate.sampled = misfitOf(measurePair({*sampleOfA, scatteredSampleOf(sides.b)}, reducer, stop));
    }
    std::ranges::stable_sort(ranked, {}, &RankedLayout::sampled);
    return ranked;
}

/// Whether a layout could do clearly better than the best that has been measured in full.
bool isWorthMeasuring(const RankedLayout& candidate, const PairMetrics& best)
{
    if (best.identical() || candidate.sampled.nonFiniteDifferences != 0)
        return false;
    if (best.nonFiniteDifferences != 0)
        return candidate.sampled.relL2 <= 2 * best.relL2;
    return candidate.sampled.relL2 < best.relL2 / 2;
}

/// The layout that most of these pairs agree under, not counting those whose shapes are equal.
const Layout* usualLayoutAmong(const std::vector<std::size_t>& positions, const std::vector<TensorPair>& pairs)
{
    constexpr double largestAgreeingError = 0.1;
    std::map<std::string, std::vector<std::size_t>> agreeing;
    std::size_t voters = 0;
    for (const std::size_t i : positions) {
        const PairMetrics& metrics = pairs[i].metrics.value();
        if (pairs[i].needsLayout() && metrics.relL2 < largestAgreeingError && metrics.rmsA != 0) {
            agreeing[pairs[i].layout.text()].push_back(i);
            ++voters;
        }
    }
    const auto usual =
        std::ranges::find_if(agreeing, [&](const auto& entry) { return 2 * entry.second.size() > voters; });
    return usual == agreeing.end() ? nullptr : &pairs[usual->second.front()].layout;
}

/// Whether a layout only permutes B's axes, and so brings a pair of any size into A's shape.
bool permutesIntoShape(const Layout& layout, const TensorPair& pair)
{
    const bool onlyPermutes = layout.a.empty() && layout.b.size() == 1 &&
                              (hasStep<PermuteStep>(layout.b) || hasStep<TransposeStep>(layout.b));
    const std::optional<Shape> shape = onlyPermutes ? shapeAfter(pair.b->shape, layout.b) : std::nullopt;
    return shape && waysToAlign(pair.a->shape, *shape) == std::vector<Steps>(1);
}

} // namespace

std::vector<Layout> layoutCandidates(const TensorPair& pair, const Comparison& comparison)
{
    const Layout& given = pair.layout;
    const Shape a = shapeAfter(pair.a->shape, given.a).value();
    const Shape b = shapeAfter(pair.b->shape, given.b).value();
    std::vector<Layout> layouts;
    if (pair.isConverted) {
        if (withoutUnitAxes(a) == withoutUnitAxes(b))
            layouts.push_back(given);
    } else if (const std::vector<Steps> usual = usualOrdersFor(pair, comparison); !usual.empty()) {
        for (const Steps& steps : usual)
            layouts.push_back({{}, steps, given.accepted});
    } else if (a == b) {
        layouts.push_back(given);
    } else if (!comparison.options.sameShapes) {
        for (const Steps& steps : waysToAlign(a, b))
            layouts.push_back({given.a, followedBy(given.b, steps), given.accepted});
        for (const Layout& part : commonParts(a, b))
            layouts.push_back({followedBy(given.a, part.a), followedBy(given.b, part.b), given.accepted});
    }
    const auto misfits = [&](const Layout& layout) { return !layout.commonShape(pair.a->shape, pair.b->shape); };
    if (!given.accepted.empty() && std::erase_if(layouts, misfits) != 0 && layouts.empty())
        throw pair.b->blame(
            Error(fmt::format("the accepted steps '{}' do not fit the shapes {} in A and {} in B",
                              stepsText(given.accepted), displayList(pair.a->shape), displayList(pair.b->shape))));
    return layouts;
}

void measureBestLayout(TensorPair& pair, const std::vector<Layout>& candidates, const Comparison& comparison,
                       Reducer& reducer, const std::stop_token& stop)
{
    TensorPair trial{.a = pair.a, .b = pair.b};
    std::optional<PairMetrics> best;
    Layout bestLayout;
    for (const RankedLayout& candidate : rankedBySample(trial, candidates, comparison, reducer, stop)) {
        if (best && !isWorthMeasuring(candidate, *best))
            continue;
        trial.layout = candidate.layout;
        const PairMetrics metrics = measurePair(sidesToMeasure(comparison, trial), reducer, stop);
        if (!best || misfitOf(metrics) < misfitOf(*best))
            std::tie(best, bestLayout) = std::pair(metrics, candidate.layout);
    }
    // Unrelated values are about 1.4 apart.
    constexpr double largestErrorOfAPart = 0.9;
    const bool needsPart = !pair.layout.commonShape(pair.a->shape, pair.b->shape);
    constexpr double leastCosineOfAScaledPart = 0.9;
    if (!best || (needsPart && best->relL2 > largestErrorOfAPart && std::abs(best->cosine) < leastCosineOfAScaledPart))
        return;
    // One or two equal numbers show nothing, unless they are the ids of the last token.
    constexpr std::uint64_t fewestFloatsOfAPart = 3;
    if (needsPart && !isInteger(pair.a->dtype) &&
        elementsOf(shapeAfter(pair.a->shape, bestLayout.a).value()) < fewestFloatsOfAPart)
        return;
    pair.metrics = best;
    pair.layout = bestLayout;
}

bool samplesAgree(const TensorPair& pair)
try {
    const AlignedPair sides = laidOutSides(pair);
    return distanceBetween(sampleOf(sides.a), sampleOf(sides.b)) <= roundingDistance;
} catch (const Error&) {
    return false;
}

std::map<std::size_t, Layout> usualLayoutsOfOddPairs(const std::vector<TensorPair>& pairs)
{
    std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> byModule;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (pairs[i].metrics && !pairs[i].isLaidOutByPairing)
            byModule[{NamePattern::forAllLayersOf(pairs[i].nameA()).text(),
                      NamePattern::forAllLayersOf(pairs[i].nameB()).text()}]
                .push_back(i);
    }
    std::map<std::size_t, Layout> usualLayouts;
    const auto require = [&](std::size_t i, const Layout& layout) {
        if (pairs[i].layout.a != layout.a || pairs[i].layout.b != layout.b)
            usualLayouts[i] = {layout.a, layout.b, pairs[i].layout.accepted};
    };
    for (const auto& [module, positions] : byModule) {
        std::map<std::pair<Shape, Shape>, std::vector<std::size_t>> byShapes;
        for (const std::size_t i : positions)
            byShapes[{pairs[i].a->shape, pairs[i].b->shape}].push_back(i);
        // A cache that grows is square at one step, where its shapes hide that it is permuted.
        const Layout* ofModule = usualLayoutAmong(positions, pairs);
        for (const auto& [shapes, alike] : byShapes) {
            const bool followsModule = ofModule != nullptr && permutesIntoShape(*ofModule, pairs[alike.front()]);
            const Layout* usual = followsModule ? ofModule : usualLayoutAmong(alike, pairs);
            for (const std::size_t i : alike) {
                if (usual != nullptr)
                    require(i, *usual);
            }
        }
    }
    return usualLayouts;
}

} // namespace tl
