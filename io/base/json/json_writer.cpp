#include "io/base/json/json_writer.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tl::io {

JsonWriter& JsonWriter::key(std::string_view name)
{
    value(name);
    m_text += ':';
    m_needsComma = false;
    return *this;
}

JsonWriter& JsonWriter::value(std::string_view text)
{
    const auto needsNoEscape = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (!std::ranges::all_of(text, needsNoEscape))
        return literal(nlohmann::json(text).dump(-1, ' ', m_escaping == Escaping::AsciiOnly,
                                                 nlohmann::json::error_handler_t::replace));
    literal("\"");
    m_text += text;
    m_text += '"';
    return *this;
}

JsonWriter& JsonWriter::value(double number)
{
    if (!std::isfinite(number))
        return value(nullptr);
    const std::string digits = fmt::format("{}", number);
    literal(digits);
    if (digits.find_first_of(".e") == std::string::npos)
        m_text += ".0"; // So that a float reads back as one.
    return *this;
}

JsonWriter& JsonWriter::value(const MetadataNode& node)
{
    using Kind = MetadataNode::Kind;
    if (node.kind == Kind::String || node.kind == Kind::Other)
        return value(node.text);
    if (!node.isContainer())
        return literal(node.text);
    begin(node.kind == Kind::Map ? '{' : '[');
    if (node.kind == Kind::Map && !node.text.empty())
        field("__class__", node.text);
    for (const MetadataNode& child : node.children) {
        if (node.kind == Kind::Map)
            key(child.key);
        value(child);
    }
    return end(node.kind == Kind::Map ? '}' : ']');
}

std::string JsonWriter::take()
{
    return std::exchange(m_text, {});
}

JsonWriter& JsonWriter::literal(std::string_view text)
{
    if (std::exchange(m_needsComma, true))
        m_text += ',';
    m_text += text;
    return *this;
}

JsonWriter& JsonWriter::begin(char bracket)
{
    literal({&bracket, 1});
    m_needsComma = false;
    return *this;
}

JsonWriter& JsonWriter::end(char bracket)
{
    m_text += bracket;
    m_needsComma = true;
    return *this;
}

} // namespace tl::io
