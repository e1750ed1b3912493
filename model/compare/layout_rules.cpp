#include "model/compare/layout_rules.h"

#include "model/core/display.h"
#include "model/layout/step_text.h"
#include <algorithm>
#include <cassert>
#include <fmt/core.h>

namespace tl {
namespace {

std::string describeLaidOut(const Tensor& tensor, const Steps& steps)
{
    std::string shape = displayList(tensor.shape);
    if (steps.empty())
        return shape;
    const std::optional<Shape> after = shapeAfter(tensor.shape, steps);
    return after ? fmt::format("{} (laid out as {})", shape, displayList(*after))
                 : shape + " (which the steps do not fit)";
}

void requireFit(const LayoutRule& rule, const Tensor& a, const Tensor& b, const Comparison& comparison)
{
    if (rule.layout.isEmpty() || rule.layout.commonShape(a.shape, b.shape))
        return;
    throw Error(fmt::format("the layout rule '{}' does not fit: B's tensor is {}, and A's '{}' is {}", rule.text(),
                            describeLaidOut(b, rule.layout.b), a.name, describeLaidOut(a, rule.layout.a)),
                comparison.b->path, b.name);
}

} // namespace

bool pairDifferentParts(const Layout& one, const Layout& other)
{
    const auto slicesBoth = [](const Layout& layout) {
        return hasStep<SliceStep>(layout.a) && hasStep<SliceStep>(layout.b);
    };
    return slicesBoth(one) && slicesBoth(other) && one.a != other.a && one.b != other.b;
}

std::vector<RuledPair> applyLayoutRules(const std::array<Side, 2>& sides,
                                        const std::function<bool(std::size_t, std::size_t)>& areFree,
                                        Comparison& comparison)
{
    const std::array names{nameIndexOf(sides[0]), nameIndexOf(sides[1])};
    const Selection notExcluded{.exclude = comparison.options.selection.exclude};
    std::vector<RuledPair> pairs;
    std::multimap<std::pair<std::size_t, std::size_t>, const Layout*> joined;
    std::array<std::set<std::size_t>, 2> takenWhole;
    for (const LayoutRule& rule : comparison.options.layouts) {
        const PartnerPatterns::Partners partners = rule.names.partnersIn(names[0], names[1]);
        const std::size_t countBefore = pairs.size();
        for (const auto& [i, j] : partners) {
            const auto [first, last] = joined.equal_range({i, j});
            const bool isNew = std::all_of(
                first, last, [&](const auto& entry) { return pairDifferentParts(*entry.second, rule.layout); });
            if (!areFree(i, j) || !isNew || (takenWhole[0].contains(i) && takenWhole[1].contains(j)))
                continue;
            const Tensor& a = *sides[0][i].tensor;
            const Tensor& b = *sides[1][j].tensor;
            // Excluding a tensor is the way past a rule that does not fit it.
            const bool isExcluded = !notExcluded.matches(a.name) || !notExcluded.matches(b.name);
            if (isExcluded && !rule.layout.isEmpty() && !rule.layout.commonShape(a.shape, b.shape))
                continue;
            requireFit(rule, a, b, comparison);
            pairs.push_back({i, j, &rule});
            joined.emplace(std::pair(i, j), &rule.layout);
            if (!hasStep<SliceStep>(rule.layout.a))
                takenWhole[0].insert(i);
            if (!hasStep<SliceStep>(rule.layout.b))
                takenWhole[1].insert(j);
        }
        if (pairs.size() == countBefore)
            comparison.warnings.push_back(
                fmt::format("the layout rule '{}' {}", rule.text(),
                            partners.empty() ? "matches nothing; its two names must be whole names of A and of B"
                                             : "matches only tensors that are paired already"));
    }
    return pairs;
}

Steps acceptedStepsFor(const std::vector<Acceptance>& accepted, const std::array<std::string_view, 2>& names,
                       std::vector<bool>& isUsed)
{
    if (accepted.empty())
        return {};
    const std::array numbered{NumberedName::of(names[0]), NumberedName::of(names[1])};
    Steps steps;
    for (std::size_t i = 0; i < accepted.size(); ++i) {
        if (!accepted[i].name.match(numbered[0]) && !accepted[i].name.match(numbered[1]))
            continue;
        steps = followedBy(steps, accepted[i].steps);
        isUsed[i] = true;
    }
    if (steps.size() > mostLayoutSteps)
        throw Error(fmt::format("more than {} steps are accepted for it", mostLayoutSteps), {}, std::string(names[0]));
    return steps;
}

void applyAcceptances(Comparison& comparison)
{
    const std::vector<Acceptance>& accepted = comparison.options.accepted;
    std::vector<bool> isUsed(accepted.size());
    for (TensorPair& pair : comparison.pairs) {
        std::vector<bool> applies(accepted.size());
        pair.layout.accepted = acceptedStepsFor(accepted, {pair.nameA(), pair.nameB()}, applies);
        for (std::size_t i = 0; i < accepted.size(); ++i) {
            isUsed[i] = isUsed[i] || applies[i];
            if (applies[i] && !shapeAfter(pair.comparedShape(), accepted[i].steps))
                throw Error(fmt::format("the accepted convention '{}' does not fit: B's tensor is {}, and is compared "
                                        "in A's shape {}",
                                        accepted[i].text(), displayList(pair.b->shape),
                                        displayList(pair.comparedShape())),
                            comparison.b->path, pair.b->name);
        }
    }
    warnOfIdleAcceptances(accepted, isUsed, comparison.warnings);
}

void warnOfIdleAcceptances(const std::vector<Acceptance>& accepted, const std::vector<bool>& isUsed,
                           std::vector<std::string>& warnings)
{
    for (std::size_t i = 0; i < accepted.size(); ++i) {
        if (!isUsed[i])
            warnings.push_back(fmt::format("the accepted convention '{}' matches no pair", accepted[i].text()));
    }
}

Acceptance acceptanceOf(const TensorPair& pair, const Cause& cause)
{
    assert(!cause.convention.empty() && "only a convention can be accepted");
    // The name of a fused tensor would take in its other parts.
    return {NamePattern::forAllLayersOf(pair.nameOfPart.empty() ? pair.nameA() : pair.nameB()), cause.convention};
}

} // namespace tl
