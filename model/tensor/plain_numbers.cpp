#include "model/tensor/plain_numbers.h"

#include "model/tensor/naming.h"

namespace tl {
namespace {

void collectNumbers(const MetadataNode& node, const std::string& name, std::vector<PlainNumber>& numbers)
{
    const std::string_view magnitude = std::string_view(node.text).substr(node.text.starts_with('-') ? 1 : 0);
    if (node.kind == MetadataNode::Kind::Number)
        numbers.push_back({name, node.text});
    else if (node.kind == MetadataNode::Kind::Other && (magnitude == "nan" || magnitude == "inf"))
        numbers.push_back({name, node.text, false});
    if (!node.isContainer())
        return;
    for (const MetadataNode& child : node.children)
        collectNumbers(child, joinedName(name, child.key), numbers);
}

} // namespace

std::vector<PlainNumber> plainNumbersOf(const MetadataNode& metadata)
{
    std::vector<PlainNumber> numbers;
    collectNumbers(metadata, {}, numbers);
    return numbers;
}

} // namespace tl
