#include "io/schemes/group_targets.h"

#include "model/core/error.h"
#include "model/core/limits.h"

#include <algorithm>

namespace tl::io {

GroupTargets::GroupTargets(const MetadataNode& configGroups)
{
    try {
        for (const MetadataNode& group : configGroups.children) {
            const MetadataNode* targets = group.child("targets");
            if (targets == nullptr)
                continue;
            for (const MetadataNode& target : targets->children)
                addTarget(target.text, group.child("weights"));
        }
    } catch (const Error&) {
        m_isUsable = false;
    }
}

void GroupTargets::addTarget(const std::string& target, const MetadataNode* group)
{
    if (constexpr std::string_view marker = "re:"; target.starts_with(marker)) {
        if (m_byPattern.size() == limits::targetPatterns)
            limits::refuse("patterns", limits::targetPatterns);
        m_byPattern.emplace_back(Regex(target.substr(marker.size())), group);
        return;
    }
    const bool isClass =
        !target.empty() && target[0] >= 'A' && target[0] <= 'Z' && target.find('.') == std::string::npos;
    WeightGroups& groups = isClass ? m_byClass : m_byName[target];
    if (groups.empty() || groups.back() != group)
        groups.push_back(group);
}

WeightGroups GroupTargets::narrowed(const WeightGroups& candidates, const std::string& layer)
try {
    if (!m_isUsable)
        return candidates;
    WeightGroups groups;
    if (const auto named = m_byName.find(layer); named != m_byName.end()) {
        groups = named->second;
    } else {
        for (const auto& [pattern, group] : m_byPattern) {
            if (pattern.matchesStartOf(layer, limits::targetPatternSteps))
                groups.push_back(group);
        }
    }
    if (groups.empty())
        groups = m_byClass;
    std::erase_if(groups,
                  [&](const MetadataNode* group) { return std::ranges::find(candidates, group) == candidates.end(); });
    return groups.empty() ? candidates : groups;
} catch (const Error&) {
    m_isUsable = false;
    return candidates;
}

} // namespace tl::io
