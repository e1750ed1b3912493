#include "model/compare/parts.h"

#include "model/core/display.h"
#include "model/layout/assembly.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

/// `c_attn[:, 768:1536]`, or the two names where no plain slice says which part it is.
std::string nameWithPart(const TensorPair& pair, bool isRepeated)
{
    const Shape& shape = pair.a->shape;
    const std::optional<AxisPart> part = firstPartOf(shape, pair.layout.a);
    if (!part || part->block != shape[part->axis] || isRepeated)
        return fmt::format("{} as {}{}", pair.nameA(), pair.nameB(), isRepeated ? " (" + pair.layout.text() + ")" : "");
    std::string earlierAxes;
    for (std::size_t axis = 0; axis < part->axis; ++axis)
        earlierAxes += ":, ";
    return fmt::format("{}[{}{}:{}]", pair.nameA(), earlierAxes, part->start, part->stop());
}

} // namespace

void TensorCoverage::add(std::span<const TensorPair> pairs)
{
    for (const std::size_t side : {0, 1}) {
        for (const bool takesSlices : {true, false}) {
            for (const TensorPair& pair : pairs) {
                const Tensor* tensor = side == 0 ? pair.a : pair.b;
                const Steps& steps = pair.layout.stepsOf(side);
                // A pair without steps may still turn out to be partial, but measuring then marks it.
                if (hasStep<SliceStep>(steps) == takesSlices && (takesSlices || m_parts[side].contains(tensor)))
                    m_parts[side][tensor].push_back(steps);
            }
        }
    }
}

void TensorCoverage::markPartialPairs(std::vector<TensorPair>& pairs) const
{
    for (const std::size_t side : {0, 1}) {
        std::map<const Tensor*, std::uint64_t> covered;
        for (const auto& [tensor, parts] : m_parts[side])
            covered[tensor] = coveredElements(tensor->shape, parts);
        for (TensorPair& pair : pairs) {
            if (const auto found = covered.find(side == 0 ? pair.a : pair.b); found != covered.end())
                pair.notePartlyCompared(side == 0 ? 'A' : 'B', found->second, *found->first);
        }
    }
}

void warnOfFirstTokens(Comparison& comparison)
{
    const auto takesFirstToken = [](const LayoutStep& step) { return step == LayoutStep(SliceStep{-2, 0, 1}); };
    std::vector<std::string> names;
    for (const TensorPair& pair : comparison.pairs) {
        const bool agrees = pair.isPartial && pair.plottedError() < 0.1;
        if (agrees && std::ranges::any_of(followedBy(pair.layout.a, pair.layout.b), takesFirstToken))
            names.push_back(pair.name());
    }
    if (constexpr std::size_t mostNamed = 3; !names.empty())
        comparison.warnings.push_back("one side keeps the first token, not the last, of " +
                                      displayNames(names, mostNamed));
}

void nameParts(std::vector<TensorPair>& pairs)
{
    for (std::size_t begin = 0, end = 0; begin < pairs.size(); begin = end) {
        while (end < pairs.size() && pairs[end].nameA() == pairs[begin].nameA())
            ++end;
        std::set<std::string> taken;
        for (std::size_t i = begin; end - begin > 1 && i < end; ++i) {
            pairs[i].nameOfPart = nameWithPart(pairs[i], taken.contains(nameWithPart(pairs[i], false)));
            taken.insert(pairs[i].nameOfPart);
        }
    }
}

} // namespace tl
