#include "io/schemes/optional_parts.h"

#include "model/compare/value_checks.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl::io {
namespace {

enum class Stated : std::uint8_t { No, Perhaps, Yes };

Stated whetherStated(const WeightParts& parts, const WeightGroups& groups, std::string_view key, std::string_view value)
{
    const auto states = [&](const MetadataNode* group) { return group->textAt(key) == value; };
    if (std::ranges::none_of(groups, states))
        return Stated::No;
    std::optional<GroupTargets>& targets = parts.context().groupTargets;
    if (!targets)
        targets.emplace(*parts.settings().find("config_groups"), parts.context().checkpoint);
    const WeightGroups own = targets->narrowed(groups, parts.module());
    if (std::ranges::all_of(own, states))
        return Stated::Yes;
    return std::ranges::any_of(own, states) ? Stated::Perhaps : Stated::No;
}

bool usesOptionalPart(const WeightParts& parts, std::string_view key, Stated stated)
{
    if (!parts.has(key) && stated == Stated::Perhaps)
        parts.context().warnings.insert(fmt::format(
            "the configuration does not tell which weights need a weight{}, so one that is missing would go unnoticed",
            key));
    return parts.has(key) || stated == Stated::Yes;
}

} // namespace

bool usesZeroPoints(const WeightParts& parts, const WeightGroups& groups)
{
    return usesOptionalPart(parts, "_zero_point", whetherStated(parts, groups, "symmetric", "false"));
}

bool usesGroupList(const WeightParts& parts, const WeightGroups& groups)
{
    return usesOptionalPart(parts, "_g_idx", whetherStated(parts, groups, "actorder", "group"));
}

void checkZeroPoints(const WeightParts& parts, const WeightGroups& groups, const Tensor& zeroPoints)
{
    // Older releases stored zeros for a symmetric weight.
    if (whetherStated(parts, groups, "symmetric", "true") == Stated::Yes && !isAllZero(zeroPoints, {}))
        throw Error("the configuration calls it symmetric, but its part '" + nameOfPart(parts.name(), "_zero_point") +
                    "' is not zero");
}

} // namespace tl::io
