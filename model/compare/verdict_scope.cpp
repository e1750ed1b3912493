#include "model/compare/verdict_scope.h"

#include "model/compare/converted_pairs.h"
#include "model/compare/coverage.h"
#include "model/compare/gguf_settings.h"
#include "model/core/display.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl {

std::string describeGaps(const Comparison& comparison)
{
    std::vector<std::string> clauses = comparison.doubts;
    if (pairsTooFew(comparison)) {
        const std::size_t paired = countPairedInA(comparison);
        clauses.insert(clauses.begin(),
                       fmt::format("the pairs cover {} of A's {}, but {}% are required", groupDigits(paired),
                                   counted(paired + comparison.onlyA.size(), "tensor"),
                                   displayNumber(100 * *comparison.options.minPaired, 6)));
    }
    return fmt::format("{}", fmt::join(clauses, "; "));
}

std::string describeOmissions(const Comparison& comparison)
{
    std::vector<std::string> parts;
    for (const auto& [side, tensors] : {std::pair('A', &comparison.onlyA), {'B', &comparison.onlyB}}) {
        if (!tensors->empty())
            parts.push_back(fmt::format("{} only in {}", counted(tensors->size(), "tensor"), side));
    }
    if (const auto partial = std::ranges::count_if(comparison.pairs, &TensorPair::isPartial); partial != 0)
        parts.push_back("what lies outside the common part of " + counted(partial, "pair"));
    if (const std::vector<std::string> names = incidentalNamesOf(comparison); !names.empty())
        parts.push_back(fmt::format("{} that a conversion adds or drops ({})", counted(names.size(), "tensor"),
                                    displayNames(names, 2)));
    if (comparison.ignored != 0)
        parts.push_back(counted(comparison.ignored, "ignored name"));
    if (const std::optional<Mask>& mask = comparison.mask; mask && mask->hidden != 0)
        parts.push_back(fmt::format("the {} of places that the mask hides",
                                    displayShare(mask->hidden, mask->tensor->elementCount())));
    if (const std::size_t negligible = comparison.countOf(PairStatus::Negligible); negligible != 0)
        parts.push_back(counted(negligible, "near-zero pair"));
    if (const std::vector<std::string> keys = ggufKeysThatDiffer(*comparison.a, *comparison.b); !keys.empty())
        parts.push_back(fmt::format("a difference in {} ({})", counted(keys.size(), "setting"), displayNames(keys, 4)));
    std::vector<std::string> files = comparison.besideModel;
    if (std::erase(files, spareCopiesName) != 0)
        parts.emplace_back(spareCopiesName);
    if (!files.empty())
        parts.push_back(fmt::format("{} beside the model ({})", counted(files.size(), "file"), displayNames(files, 4)));
    return listedWithAnd(parts);
}

std::string describeLayouts(const Comparison& comparison)
{
    std::vector<std::string> clauses;
    const auto neededLayout = [](const TensorPair& pair) { return pair.needsLayout() && !pair.isConverted; };
    if (const std::size_t count = std::ranges::count_if(comparison.pairs, neededLayout); count != 0)
        clauses.push_back(counted(count, "pair") + " needed a layout");
    const auto isAccepted = [](const TensorPair& pair) { return pair.metrics && !pair.layout.accepted.empty(); };
    if (const std::size_t count = std::ranges::count_if(comparison.pairs, isAccepted); count != 0)
        clauses.push_back("an accepted convention was undone in " + counted(count, "pair"));
    if (const std::size_t count = std::ranges::count_if(comparison.pairs, &TensorPair::isGuess); count != 0)
        clauses.push_back(counted(count, "pair") + (count == 1 ? " was" : " were") + " made by shape alone");
    const auto isByOrder = [](const TensorPair& pair) { return pair.certainty == Certainty::ByOrder; };
    if (const std::size_t count = std::ranges::count_if(comparison.pairs, isByOrder); count != 0)
        clauses.push_back("the order chose among equal values in " + counted(count, "pair"));
    return listedWithAnd(clauses);
}

} // namespace tl
