#include "io/base/json/json_writer.h"

#include <fmt/compile.h>
#include <nlohmann/json.hpp>

#include <charconv>

namespace tl::io {
namespace {

constexpr std::size_t mostBytesOfANumber = 26;

char* writeNumber(char* out, std::uint64_t number)
{
    return std::to_chars(out, out + mostBytesOfANumber, number).ptr;
}

char* writeNumber(char* out, double number)
{
    if (!std::isfinite(number))
        return std::copy_n("null", 4, out);
    char* end = fmt::format_to(out, FMT_COMPILE("{}"), number);
    // So that a float reads back as one.
    const bool looksWhole = std::none_of(out, end, [](char c) { return c == '.' || c == 'e'; });
    return looksWhole ? std::copy_n(".0", 2, end) : end;
}

} // namespace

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

    std::array<char, mostBytesOfANumber> digits;
    return literal({digits.data(), writeNumber(digits.data(), number)});
}

JsonWriter& JsonWriter::value(const std::vector<double>& numbers)
{
    return begin('[').numberList(std::span(numbers)).end(']');
}

JsonWriter& JsonWriter::value(const std::vector<std::uint64_t>& numbers)
{
    return begin('[').numberList(std::span(numbers)).end(']');
}

/// Histograms are most of a long output, so their numbers are written in place.
template <class Number>
JsonWriter& JsonWriter::numberList(std::span<const Number> numbers)
{
    const std::size_t start = m_text.size();
    m_text.resize(start + numbers.size() * (mostBytesOfANumber + 1));
    char* next = m_text.data() + start;
    for (const Number number : numbers) {
        next = writeNumber(next, number);
        *next++ = ',';
    }
    m_text.resize(static_cast<std::size_t>(next - m_text.data()) - (numbers.empty() ? 0 : 1));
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
