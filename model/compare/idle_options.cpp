#include "model/compare/idle_options.h"

#include "model/core/display.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <fmt/core.h>

namespace tl {
namespace {

/// Adds one to the count of each rule that changes a name, with or without its wrappers.
void countRulesThatChange(std::string_view fullName, const std::string& root, const std::vector<RenameRule>& rules,
                          std::vector<std::size_t>& counts)
{
    if (rules.empty() || !isInGroup(fullName, root))
        return;
    std::string plain(relativeName(fullName, root));
    std::string bare = withoutWrappers(plain);
    const auto isChanged = [](std::string& name, const RenameRule& rule) {
        const std::string before = std::exchange(name, rule.apply(name));
        return before != name;
    };
    for (std::size_t i = 0; i < rules.size(); ++i) {
        const bool changesPlain = isChanged(plain, rules[i]);
        const bool changesBare = isChanged(bare, rules[i]);
        counts[i] += changesPlain || changesBare ? 1 : 0;
    }
}

void warnOfIdleRenames(Comparison& comparison)
{
    const CompareOptions& options = comparison.options;
    std::vector<std::size_t> paired(options.renames.size());
    for (const TensorPair& pair : comparison.pairs) {
        if (relativeName(pair.nameA(), options.rootA) == relativeName(pair.nameB(), options.rootB))
            continue;
        countRulesThatChange(pair.nameA(), options.rootA, options.renames, paired);
        countRulesThatChange(pair.nameB(), options.rootB, options.renames, paired);
    }
    if (std::ranges::count(paired, 0U) == 0)
        return;
    const std::vector<std::size_t> changed = countRenamed(comparison);
    for (std::size_t i = 0; i < paired.size(); ++i) {
        if (paired[i] == 0)
            comparison.warnings.push_back(fmt::format("the rename rule '{}' {}", options.renames[i].text(),
                                                      changed[i] == 0 ? "changes no name" : "pairs nothing"));
    }
}

void warnOfIdleLimits(Comparison& comparison)
{
    for (const ErrorLimit& limit : comparison.options.limits) {
        const auto isMatched = [&](const TensorPair& pair) { return pair.matches(limit.pattern); };
        const auto isJudged = [&](const TensorPair& pair) { return pair.limit == limit.relL2 && isMatched(pair); };
        if (std::ranges::any_of(comparison.pairs, isJudged))
            continue;
        comparison.warnings.push_back(fmt::format("the limit '{}' {}", limit.text(),
                                                  std::ranges::any_of(comparison.pairs, isMatched)
                                                      ? "is overridden by later ones for every pair that it matches"
                                                      : "matches no pair; a pattern must match the whole name"));
    }
}

void warnOfIdleMask(Comparison& comparison)
{
    if (!comparison.mask)
        return;
    const std::string& name = comparison.mask->tensor->name;
    if (std::ranges::none_of(comparison.pairs, [&](const TensorPair& pair) { return comparison.masks(pair); }))
        comparison.warnings.push_back(
            fmt::format("the mask '{}' fits the shape of no tensor, so it is not used", name));
    else if (comparison.mask->hidden == 0)
        comparison.warnings.push_back(fmt::format("the mask '{}' has no zero, so it leaves nothing out", name));
}

void warnOfAmbiguousMask(Comparison& comparison)
{
    if (!comparison.mask || comparison.mask->hidden == 0)
        return;
    std::vector<std::string> guessed;
    for (const TensorPair& pair : comparison.pairs) {
        if (comparison.masks(pair) && comparison.mask->fitsInSeveralWays(pair.comparedShape()))
            guessed.push_back(pair.name());
    }
    if (constexpr std::size_t mostNamed = 3; !guessed.empty())
        comparison.warnings.push_back(fmt::format("the mask '{}' fits several axes of {}, and may hide the wrong "
                                                  "values there; use a number of tokens that no other axis has",
                                                  comparison.mask->tensor->name, displayNames(guessed, mostNamed)));
}

} // namespace

std::vector<std::size_t> countRenamed(const Comparison& comparison)
{
    const CompareOptions& options = comparison.options;
    std::vector<std::size_t> counts(options.renames.size());
    for (const Tensor& tensor : comparison.a->tensors)
        countRulesThatChange(tensor.name, options.rootA, options.renames, counts);
    for (const Tensor& tensor : comparison.b->tensors)
        countRulesThatChange(tensor.name, options.rootB, options.renames, counts);
    return counts;
}

void warnOfIdleOptions(Comparison& comparison)
{
    const CompareOptions& options = comparison.options;
    std::vector<std::string>& warnings = comparison.warnings;
    std::ranges::move(options.selection.warningsOfIdlePatterns({comparison.a.get(), comparison.b.get()}),
                      std::back_inserter(warnings));
    warnOfIdleRenames(comparison);
    warnOfIdleLimits(comparison);
    warnOfIdleMask(comparison);
    warnOfAmbiguousMask(comparison);
    const std::string_view rule = nameOf(comparison.rule);
    if ((options.atol || options.rtol) && comparison.rule != Rule::Allclose)
        warnings.push_back(
            fmt::format("atol and rtol have no effect under the rule {}; only allclose uses them", rule));
    if (options.precision && comparison.rule != Rule::Activations)
        warnings.push_back(fmt::format("the precision has no effect on the verdict under the rule {}", rule));
}

} // namespace tl
