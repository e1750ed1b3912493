#include "model/compare/quantization.h"

#include "model/core/display.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <unordered_set>

namespace tl {
namespace {

/// A row far above the bound has been damaged, however little it adds to the whole. With 8 bits, an outlier can bring a
/// sound row to 0.12. A row of zeros has an error of 1, and must pass in no type.
double largestErrorOfARow(double bound)
{
    return std::clamp(3 * bound, 0.15, 0.9);
}

/// A small row may drown in the rounding of larger ones that share its scales, so it counts only if its error stands
/// out.
double errorOfWorstRow(const PairMetrics& metrics)
{
    return std::max(metrics.worstRowAmongNonzero, metrics.worstOutlyingRow);
}

/// The factor by which B is A, if that is most of the error. Rounding shrinks values by about the square of its error
/// at most, so such a factor comes from a wrong scale.
std::optional<double> tellingGainOf(const TensorPair& pair, double bound)
{
    const PairMetrics& metrics = *pair.metrics;
    const double gain = metrics.cosine * metrics.rmsB / metrics.rmsA;
    const double least = std::max({bound / 3, 0.7 * metrics.relL2, 1.5 * metrics.relL2 * metrics.relL2});
    const bool tells = elementsOf(pair.comparedShape()) >= fewestElementsToVote && std::abs(gain - 1) > least;
    return tells ? std::optional(gain) : std::nullopt;
}

bool haveOneQuantizedType(const TensorPair& pair)
{
    return pair.a->quantized && pair.b->quantized && pair.a->quantized->type == pair.b->quantized->type &&
           pair.a->quantized->bitsPerValue == pair.b->quantized->bitsPerValue;
}

/// Whether B, rather than A, is the model whose types are worth listing.
bool isBTheQuantizedModel(const Comparison& comparison)
{
    std::array<std::uint64_t, 2> bytes{};
    std::array<bool, 2> isQuantized{};
    for (const TensorPair& pair : comparison.pairs) {
        for (const std::size_t side : {0, 1}) {
            const Tensor& tensor = side == 0 ? *pair.a : *pair.b;
            bytes[side] += tensor.storedBytes();
            isQuantized[side] |= tensor.quantized != nullptr;
        }
    }
    return isQuantized[0] == isQuantized[1] ? bytes[1] <= bytes[0] : isQuantized[1];
}

} // namespace

const Tensor* quantizedSideOf(const TensorPair& pair)
{
    const auto errorOf = [](const Tensor* side) {
        return side != nullptr && side->quantized ? side->quantized->explainedError : -1;
    };
    const Tensor* coarser = errorOf(pair.a) > errorOf(pair.b) ? pair.a : pair.b;
    return errorOf(coarser) >= 0 ? coarser : nullptr;
}

std::string quantizedTypeOf(const TensorPair& pair)
{
    const Tensor* side = quantizedSideOf(pair);
    return side != nullptr ? side->quantized->type : "";
}

bool hasQuantizedPairs(const Comparison& comparison)
{
    return std::ranges::any_of(comparison.pairs, quantizedSideOf);
}

double errorExplainedByQuantization(const TensorPair& pair)
{
    const Tensor* side = quantizedSideOf(pair);
    return side == nullptr || haveOneQuantizedType(pair) ? 0 : side->quantized->explainedError;
}

bool isOnlyQuantized(const TensorPair& pair)
{
    const double bound = errorExplainedByQuantization(pair);
    return bound != 0 && pair.plottedError() <= bound && errorOfWorstRow(*pair.metrics) <= largestErrorOfARow(bound) &&
           !tellingGainOf(pair, bound);
}

std::string whyNotOnlyQuantized(const TensorPair& pair)
{
    const Tensor* side = quantizedSideOf(pair);
    if (side == nullptr || pair.metrics->identical() || pair.metrics->nonFiniteDifferences != 0 ||
        isOnlyQuantized(pair))
        return {};
    const std::string& type = side->quantized->type;
    if (haveOneQuantizedType(pair))
        return fmt::format("both sides are {}, so they come from other weights or another quantizer", type);
    const double bound = side->quantized->explainedError;
    if (!(pair.metrics->relL2 <= bound))
        return fmt::format("{} explains a relative error of up to {}", type, displayNumber(bound, 2));
    if (const std::optional<double> gain = tellingGainOf(pair, bound))
        return fmt::format("B is about {} times A, which rounding to {} does not explain", displayNumber(*gain, 3),
                           type);
    return fmt::format("one row is off by {} of its own norm or more, which {} does not explain",
                       displayNumber(errorOfWorstRow(*pair.metrics), 2), type);
}

std::optional<double> sqnrOf(const TensorPair& pair)
{
    const double decibels = pair.metrics ? 0 - 20 * std::log10(pair.metrics->relL2) : HUGE_VAL;
    return std::isfinite(decibels) ? std::optional(decibels) : std::nullopt;
}

std::string displaySqnr(const TensorPair& pair)
{
    const std::optional<double> decibels = sqnrOf(pair);
    return decibels ? fmt::format("{:.1f}", *decibels) : "";
}

std::string describeWhatQuantizationHides(const Comparison& comparison)
{
    std::set<std::pair<double, std::string_view>> bounds;
    double limit = 0;
    for (const TensorPair& pair : comparison.pairs) {
        const Tensor* side = quantizedSideOf(pair);
        if (side != nullptr && pair.status == PairStatus::Quantized)
            bounds.emplace(side->quantized->explainedError, side->quantized->type);
        else if (side != nullptr && pair.status == PairStatus::Close)
            limit = std::max(limit, pair.limit.value_or(0));
    }
    if (limit > (bounds.empty() ? 0 : bounds.rbegin()->first))
        return fmt::format("a change of up to {}% of a tensor could hide under the limit that was set",
                           displayNumber(100 * limit, 3));
    if (bounds.empty())
        return {};
    const auto [bound, type] = *bounds.rbegin();
    return fmt::format("a change of up to {}% of a tensor could hide under the rounding of {}{}",
                       displayNumber(100 * bound, 2), type,
                       bounds.size() > 1 ? ", and less under the other types" : "");
}

std::string describeWorstQuantization(const Comparison& comparison)
{
    const TensorPair* worst = nullptr;
    for (const TensorPair& pair : comparison.pairs) {
        const Tensor* side = quantizedSideOf(pair);
        if (side != nullptr && pair.status == PairStatus::Changed && side->quantized->type.starts_with("AWQ"))
            return "AWQ moves scales between layers and norms, so a right model can lie far from its original";
        const bool passes =
            side != nullptr && (pair.status == PairStatus::Quantized || pair.status == PairStatus::Close);
        if (passes && (worst == nullptr || pair.plottedError() > worst->plottedError()))
            worst = &pair;
    }
    if (worst == nullptr || !sqnrOf(*worst) || comparison.countOf(PairStatus::Changed) != 0)
        return {};
    return fmt::format("the lowest signal to noise is {} dB, in {}", displaySqnr(*worst), worst->name());
}

std::string_view storedTypeOf(const Tensor& tensor)
{
    return tensor.quantized ? tensor.quantized->type : info(tensor.dtype).name;
}

std::vector<TypeSummary> summarizeTypes(const Comparison& comparison)
{
    const std::vector<TensorPair>& pairs = comparison.pairs;
    if (!hasQuantizedPairs(comparison))
        return {};
    const bool isOfB = isBTheQuantizedModel(comparison);
    std::map<std::string_view, TypeSummary> byType;
    // A stack of experts, or a tied embedding, is in several pairs.
    std::unordered_set<const Tensor*> seen;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const Tensor& tensor = isOfB ? *pairs[i].b : *pairs[i].a;
        if (tensor.dtype == DType::Unknown)
            continue;
        TypeSummary& summary = byType[storedTypeOf(tensor)];
        ++summary.pairs;
        summary.isQuantized = tensor.quantized != nullptr;
        if (seen.insert(&tensor).second)
            summary.totals += {1, tensor.elementCount(), tensor.storedBytes()};
        if (pairs[i].metrics && (!summary.worst || pairs[i].metrics->relL2 > pairs[*summary.worst].metrics->relL2))
            summary.worst = i;
    }
    std::vector<TypeSummary> summaries;
    summaries.reserve(byType.size());
    for (const auto& [type, summary] : byType)
        summaries.emplace_back(summary).type = type;
    std::ranges::stable_sort(summaries, std::greater<>(), [](const TypeSummary& each) { return each.totals.bytes; });
    return summaries;
}

} // namespace tl
