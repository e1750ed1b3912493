#include "model/compare/divergence_groups.h"

#include "model/core/display.h"
#include <algorithm>

namespace tl {
namespace {

/// What the members of a group have in common. Empty for a divergence that stands alone.
std::string likenessOf(const TensorPair& pair)
{
    if (!pair.cause)
        return pair.metrics ? "" : "shapes";
    return pair.cause->kind == CauseKind::Localized ? "" : pair.cause->detail;
}

} // namespace

std::vector<DivergenceGroup> groupDivergences(const Comparison& comparison)
{
    std::vector<DivergenceGroup> groups;
    std::map<std::string, std::size_t> byLikeness;
    for (const std::size_t position : comparison.divergences) {
        const std::string likeness = likenessOf(comparison.pairs[position]);
        const std::size_t group =
            likeness.empty() ? groups.size() : byLikeness.emplace(likeness, groups.size()).first->second;
        if (group == groups.size())
            groups.emplace_back();
        groups[group].members.push_back(position);
    }
    for (DivergenceGroup& group : groups)
        std::ranges::sort(group.members);
    // A group is shown as its earliest member, which has inherited the least, so it takes that one's rank.
    std::map<std::size_t, std::size_t> ranks;
    for (const std::size_t position : comparison.divergences)
        ranks.emplace(position, ranks.size());
    std::ranges::sort(groups, {}, [&](const DivergenceGroup& group) { return ranks.at(group.members.front()); });
    return groups;
}

std::string nameOfGroup(const Comparison& comparison, const DivergenceGroup& group)
{
    const std::string& first = comparison.pairs[group.members.front()].name();
    return group.members.size() == 1 ? first : first + " and " + groupDigits(group.members.size() - 1) + " more";
}

} // namespace tl
