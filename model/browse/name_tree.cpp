#include "model/browse/name_tree.h"

#include "model/core/text.h"

#include <algorithm>

namespace tl {

NameTree::NameTree(const Checkpoint& checkpoint) : m_nodes(1), m_byPath(2 * checkpoint.tensors.size())
{
    constexpr int deepestGroup = 24;

    const auto childOf = [&](NodeId parent, std::string_view path) {
        const auto [entry, isNew] = m_byPath.emplace(path, static_cast<NodeId>(m_nodes.size()));
        if (isNew) {
            m_nodes[parent].children.push_back(entry->second);
            m_nodes.push_back({.path = path});
        }
        return entry->second;
    };
    for (const Tensor& tensor : checkpoint.tensors) {
        const std::string_view name = tensor.name;
        NodeId node = root;
        std::size_t dot = name.find('.', 1);
        for (int depth = 0; dot < name.size() - 1 && depth < deepestGroup; ++depth, dot = name.find('.', dot + 2))
            node = childOf(node, name.substr(0, dot));
        node = childOf(node, name);
        m_nodes[node].tensor = &tensor;
        m_tensorNodes.push_back(node);
    }
    arrange(root);
}

std::optional<NameTree::NodeId> NameTree::find(std::string_view path) const
{
    const auto found = m_byPath.find(path);
    if (found == m_byPath.end())
        return std::nullopt;
    return throughSingleMembers(found->second);
}

NameTree::NodeId NameTree::throughSingleMembers(NodeId id) const
{
    while (m_nodes[id].tensor == nullptr && m_nodes[id].children.size() == 1)
        id = m_nodes[id].children.front();
    return id;
}

void NameTree::arrange(NodeId id)
{
    const std::size_t prefix = id == root ? 0 : m_nodes[id].path.size() + 1;
    for (NodeId& child : m_nodes[id].children) {
        child = throughSingleMembers(child);
        m_nodes[child].label = m_nodes[child].path.substr(prefix);
        arrange(child);
    }
    std::ranges::sort(m_nodes[id].children, naturalLess, [&](NodeId child) { return m_nodes[child].label; });
}

} // namespace tl
