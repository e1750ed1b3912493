#pragma once

#include "model/core/regex.h"
#include "model/tensor/metadata.h"

#include <map>

namespace tl::io {

/// The `weights` of some of compressed-tensors' `config_groups`.
using WeightGroups = std::vector<const MetadataNode*>;

/// Which layers each of those groups is for. A target is a layer's name, a pattern after `re:`, or a class.
class GroupTargets {
public:
    /// The groups must outlive it.
    explicit GroupTargets(const MetadataNode& configGroups);

    /// Those of the candidates that name the layer, or else match it, or else go by a class, which a file does not
    /// tell. All of them if that leaves none, or if the patterns are invalid or beyond the limits.
    WeightGroups narrowed(const WeightGroups& candidates, const std::string& layer);

private:
    void addTarget(const std::string& target, const MetadataNode* group);

    std::map<std::string, WeightGroups> m_byName;
    std::vector<std::pair<Regex, const MetadataNode*>> m_byPattern;
    WeightGroups m_byClass;
    bool m_isUsable = true;
};

} // namespace tl::io
