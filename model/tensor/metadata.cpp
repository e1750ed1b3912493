#include "model/tensor/metadata.h"

#include <charconv>

namespace tl {
namespace {

template <class Number>
std::optional<Number> numberSpeltBy(const std::string& text)
{
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

} // namespace

std::optional<std::uint64_t> MetadataNode::wholeNumber() const
{
    return numberSpeltBy<std::uint64_t>(text);
}

std::optional<double> MetadataNode::number() const
{
    return numberSpeltBy<double>(text);
}

std::optional<std::uint64_t> MetadataNode::wholeNumberAt(std::string_view name) const
{
    const MetadataNode* node = child(name);
    return node != nullptr ? node->wholeNumber() : std::nullopt;
}

std::string_view MetadataNode::textAt(std::string_view name) const
{
    const MetadataNode* node = child(name);
    return node != nullptr && !node->isContainer() && node->kind != Kind::Null ? node->text : std::string_view();
}

} // namespace tl
