#include "io/schemes/group_targets.h"

#include "model/core/error.h"
#include "model/core/limits.h"
#include "model/core/regex.h"

#include <algorithm>

namespace tl::io {
namespace {

bool namesAClass(const MetadataNode& target)
{
    const std::string& text = target.text;
    return !text.empty() && text[0] >= 'A' && text[0] <= 'Z' && text.find('.') == std::string::npos;
}

} // namespace

GroupTargets::GroupTargets(const MetadataNode& configGroups, const Checkpoint& checkpoint)
{
    for (const Tensor& tensor : checkpoint.tensors)
        m_layers.try_emplace(tensor.name.substr(0, tensor.name.rfind('.')));
    try {
        for (const MetadataNode& group : configGroups.children) {
            const MetadataNode* weights = group.child("weights");
            const MetadataNode* targets = group.child("targets");
            bool picksALayer = false;
            for (std::size_t i = 0; targets != nullptr && i < targets->children.size(); ++i)
                picksALayer |= addTarget(targets->children[i].text, weights);
            if (!picksALayer || std::ranges::any_of(targets->children, namesAClass))
                m_ofAnyLayer.push_back(weights);
        }
    } catch (const Error&) {
        m_layers.clear();
    }
}

bool GroupTargets::addTarget(const std::string& target, const MetadataNode* group)
{
    constexpr std::string_view marker = "re:";
    if (!target.starts_with(marker)) {
        const auto named = m_layers.find(target);
        if (named != m_layers.end())
            named->second.byName.push_back(group);
        return named != m_layers.end();
    }
    if (++m_patternCount > limits::targetPatterns)
        limits::refuse("patterns", limits::targetPatterns);
    const Regex pattern(target.substr(marker.size()));
    bool picksALayer = false;
    for (auto& [name, layer] : m_layers) {
        if (pattern.matchesStartOf(name, limits::targetPatternSteps)) {
            layer.byPattern.push_back(group);
            picksALayer = true;
        }
    }
    return picksALayer;
}

WeightGroups GroupTargets::narrowed(const WeightGroups& candidates, const std::string& layer) const
{
    const auto found = m_layers.find(layer);
    if (found == m_layers.end())
        return candidates;
    WeightGroups groups = found->second.byName.empty() ? found->second.byPattern : found->second.byName;
    if (groups.empty())
        groups = m_ofAnyLayer;
    std::erase_if(groups, [&](const MetadataNode* group) { return std::ranges::count(candidates, group) == 0; });
    return groups.empty() ? candidates : groups;
}

} // namespace tl::io
