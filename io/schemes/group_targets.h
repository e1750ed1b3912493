#pragma once

#include "model/tensor/checkpoint.h"

namespace tl::io {

/// The `weights` of some of compressed-tensors' `config_groups`.
using WeightGroups = std::vector<const MetadataNode*>;

/// Which layers each of those groups is for. A target is a layer's name, a pattern after `re:`, or a class.
class GroupTargets {
public:
    /// The groups must outlive it.
    GroupTargets(const MetadataNode& configGroups, const Checkpoint& checkpoint);

    /// Those of the candidates that name the layer, or else match it, or else may be meant for any layer. All of them
    /// if that leaves none, or if the patterns are invalid or beyond the limits.
    WeightGroups narrowed(const WeightGroups& candidates, const std::string& layer) const;

private:
    struct Layer {
        WeightGroups byName;
        WeightGroups byPattern;
    };

    /// Whether the target picks any layer.
    bool addTarget(const std::string& target, const MetadataNode* group);

    std::map<std::string, Layer> m_layers;
    /// A file does not tell a layer's class. And a group that picks no layer goes by the names that the layers have
    /// once they are loaded.
    WeightGroups m_ofAnyLayer;
    std::size_t m_patternCount = 0;
};

} // namespace tl::io
