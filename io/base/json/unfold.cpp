#include "io/base/json/unfold.h"

#include "io/base/json/json_events.h"
#include "model/core/error.h"
#include "model/core/limits.h"

namespace tl::io {
namespace {

bool mayHoldJson(const MetadataNode& node)
{
    const std::size_t start = node.text.find_first_not_of(" \t\r\n");
    return node.kind == MetadataNode::Kind::String && start != std::string::npos &&
           (node.text[start] == '{' || node.text[start] == '[');
}

std::vector<MetadataNode> jsonMembersOf(const std::string& text, std::size_t& budget)
{
    JsonTreeBuilder builder(budget);
    try {
        parseJson(text, builder);
    } catch (const Error&) {
        return {}; // It stays the plain string that it is.
    }
    budget -= builder.valueCount();
    return builder.take().children;
}

void unfold(MetadataNode& node, std::size_t depth, std::size_t& budget)
{
    if (depth < limits::nesting && mayHoldJson(node))
        node.children = jsonMembersOf(node.text, budget);
    for (MetadataNode& child : node.children)
        unfold(child, depth + 1, budget);
}

} // namespace

MetadataNode unfoldJsonStrings(MetadataNode root)
{
    std::size_t budget = limits::metadataValues;
    unfold(root, 0, budget);
    return root;
}

} // namespace tl::io
