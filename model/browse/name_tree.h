#pragma once

#include "model/tensor/checkpoint.h"

#include <optional>
#include <unordered_map>

namespace tl {

/// A checkpoint's names split at their dots, in natural order. A group with a single member is merged with it.
/// Refers to the checkpoint's strings.
class NameTree {
public:
    using NodeId = std::uint32_t;
    static constexpr NodeId root = 0;

    struct Node {
        std::string_view path;
        /// The part of the path after the parent's.
        std::string_view label;
        /// A node may be a tensor and a group at once.
        const Tensor* tensor = nullptr;
        std::vector<NodeId> children;
    };

    explicit NameTree(const Checkpoint& checkpoint);

    const Node& operator[](NodeId id) const { return m_nodes[id]; }
    /// Ids are below this, and ascend in the order of the checkpoint. Those of merged groups are not reachable from the
    /// root.
    std::size_t size() const { return m_nodes.size(); }
    /// By position in the checkpoint.
    NodeId nodeOfTensor(std::size_t index) const { return m_tensorNodes[index]; }
    /// The group or tensor with this path, or the member that such a group was merged with.
    std::optional<NodeId> find(std::string_view path) const;

private:
    NodeId throughSingleMembers(NodeId id) const;
    void arrange(NodeId id);

    std::vector<Node> m_nodes;
    std::vector<NodeId> m_tensorNodes;
    std::unordered_map<std::string_view, NodeId> m_byPath;
};

} // namespace tl
