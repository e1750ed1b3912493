#include "model/compare/layout_fitting.h"
#include "model/compare/transposed_matrices.h"
#include "model/core/display.h"
#include "model/export/conversion.h"
#include "model/reduce/cpu_reducer.h"
#include "model/runtime/scheduler.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

/// What became of the search for a pair's layout.
struct SettledLayout {
    std::optional<Layout> layout;
    /// The shapes allow others, and B's values do not say which is meant.
    bool isUncertain = false;
    /// Whether B has the values that will be written.
    bool agrees = false;
    /// Whether it has their transposition instead.
    bool isTransposedInB = false;
};

SettledLayout settleLayout(TensorPair pair, const Comparison& comparison, const std::stop_token& stop)
{
    const bool needsPart = !pair.metrics && !pair.layout.commonShape(pair.a->shape, pair.b->shape);
    const std::vector<Layout> candidates = layoutCandidates(pair, comparison);
    if (candidates.empty())
        return {};
    if (candidates.size() == 1 && !needsPart)
        return {candidates.front()};
    if (!pair.metrics && pair.a->unavailable.empty() && pair.b->unavailable.empty()) {
        CpuReducer reducer;
        measureBestLayout(pair, candidates, comparison, reducer, stop);
    }
    // B may be a fresh model, whose values say nothing.
    constexpr double largestTellingError = 0.5;
    if (pair.metrics && (pair.metrics->relL2 <= largestTellingError || needsPart))
        return {pair.layout};
    return needsPart ? SettledLayout() : SettledLayout{candidates.front(), true};
}

/// Empty if it can.
std::string whyPairCannotSupply(const TensorPair& pair, const SettledLayout& settled)
{
    if (pair.isGuess())
        return fmt::format("only its shape speaks for {}; a layout rule can say so", pair.nameA());
    if (!settled.layout)
        return fmt::format("it is {}, and {} in A; a layout rule can say which part goes where",
                           displayList(pair.b->shape), displayList(pair.a->shape));
    return {};
}

/// If B is a conversion of A itself, a tensor that comes out otherwise has the wrong layout on one side or the other.
void warnOfDisagreement(const std::vector<TensorPair>& pairs, const std::vector<SettledLayout>& settled,
                        Conversion& conversion)
{
    std::vector<std::string> names;
    std::vector<std::string> transposed;
    std::uint64_t agreeing = 0;
    std::uint64_t differing = 0;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (!settled[i].layout || pairs[i].isGuess() || pairs[i].a->quantized || pairs[i].b->quantized)
            continue;
        (settled[i].agrees ? agreeing : differing) += pairs[i].b->elementCount();
        if (!settled[i].agrees)
            names.push_back(pairs[i].nameB());
        if (settled[i].isTransposedInB)
            transposed.push_back(pairs[i].nameB());
    }
    constexpr std::size_t mostNamed = 5;
    if (!names.empty() && agreeing >= differing)
        conversion.warnings.push_back("B has A's values in most tensors, but other values than are written for " +
                                      displayNames(names, mostNamed) + "; compare the two to see why");
    else if (!transposed.empty())
        conversion.warnings.push_back("B holds the transposition of what is written for " +
                                      displayNames(transposed, mostNamed) +
                                      "; a layout rule with 'transpose' writes them as B has them");
}

} // namespace

Conversion conversionByPairs(const Comparison& comparison, const std::stop_token& stop)
{
    Conversion conversion{.source = comparison.a,
                          .like = comparison.b,
                          .selection = comparison.options.selection,
                          .inputFiles = comparison.inputFiles(),
                          .warnings = comparison.warnings};
    const std::vector<TensorPair>& pairs = comparison.pairs;
    std::vector<SettledLayout> settled(pairs.size());
    parallelFor(pairs.size(), stop, [&](std::uint64_t i) {
        settled[i] = settleLayout(pairs[i], comparison, stop);
        if (const std::optional<Layout>& layout = settled[i].layout) {
            const TensorPair laidOutPair{.a = pairs[i].a, .b = pairs[i].b, .layout = *layout};
            settled[i].agrees = samplesAgree(laidOutPair);
            settled[i].isTransposedInB = !settled[i].agrees && agreesOnceTransposed(laidOutPair);
        }
    });
    warnOfDisagreement(pairs, settled, conversion);

    // A checkpoint keeps its tensors in one array, so their addresses are in its order.
    std::map<const Tensor*, std::vector<Supply>> supplies;
    std::map<const Tensor*, std::string> lacking;
    std::vector<std::string> uncertain;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const TensorPair& pair = pairs[i];
        if (!pair.droppedNameB.empty())
            continue;
        if (const std::string reason = whyPairCannotSupply(pair, settled[i]); !reason.empty())
            lacking.emplace(pair.b, " (" + reason + ")");
        else
            supplies[pair.b].push_back({pair.a, *settled[i].layout});
        if (settled[i].isUncertain || pair.certainty == Certainty::ByOrder)
            uncertain.push_back(pair.nameB());
    }
    for (const Tensor* tensor : comparison.onlyB) {
        if (!tensor->isExtra)
            lacking.emplace(tensor, "");
    }
    for (const Tensor* tensor : comparison.incidentalB)
        conversion.warnings.push_back("A has no source for " + tensor->name + ", so it is not written");
    if (std::ranges::any_of(comparison.b->tensors, [](const Tensor& tensor) { return tensor.quantized != nullptr; }))
        conversion.warnings.emplace_back("an export does not quantize, so B's quantized tensors are written as floats");
    for (const auto& [tensor, parts] : supplies) {
        if (!lacking.contains(tensor))
            conversion.tensors.push_back({tensor->name, tensor->dtype, tensor->shape, parts});
    }
    for (const auto& [tensor, reason] : lacking)
        conversion.missing.push_back(tensor->name + reason);
    for (const Error& damage : comparison.b->damage)
        conversion.missing.push_back("whatever is lost of it (" + damage.cause() + ")");
    for (const Unread& entry : conversion.selection.unreadOf(*comparison.b)) {
        if (entry.withholdsAllClear() && comparison.b->find(entry.name) == nullptr)
            conversion.missing.push_back(entry.name + " (it was not read)");
    }
    for (const TensorList* unpaired : {&comparison.onlyA, &comparison.incidentalA})
        std::ranges::transform(*unpaired, std::back_inserter(conversion.unused), &Tensor::name);
    if (constexpr std::size_t mostNamed = 5; !uncertain.empty())
        conversion.warnings.push_back(
            "the values do not tell the partner or the order of the axes, so the likeliest is taken for " +
            displayNames(uncertain, mostNamed));
    return conversion;
}

} // namespace tl
