#include "model/tensor/plain_numbers.h"

#include "model/core/display.h"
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

std::string describePlainNans(const MetadataNode& metadata)
{
    constexpr std::size_t mostNamed = 5;
    std::vector<std::string> names;
    for (PlainNumber& number : plainNumbersOf(metadata)) {
        if (!number.isFinite)
            names.push_back(std::move(number.name));
    }
    return names.empty() ? "" : "there is NaN or Inf among the plain values: " + displayNames(names, mostNamed);
}

} // namespace tl
