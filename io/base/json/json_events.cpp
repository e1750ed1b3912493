#include "io/base/json/json_events.h"

#include "model/core/error.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <nlohmann/json.hpp>

namespace tl::io {
namespace {

using JsonValue = nlohmann::json;

class SaxAdapter final : public JsonValue::json_sax_t {
public:
    explicit SaxAdapter(JsonEvents& events) : m_events(events) {}

    bool null() override { return emit({MetadataNode::Kind::Null, "null"}); }
    bool boolean(bool value) override { return emit({MetadataNode::Kind::Boolean, value ? "true" : "false"}); }
    bool number_integer(number_integer_t value) override
    {
        return emit({MetadataNode::Kind::Number, std::to_string(value)});
    }
    bool number_unsigned(number_unsigned_t value) override
    {
        return emit({MetadataNode::Kind::Number, std::to_string(value), value});
    }
    bool string(string_t& text) override { return emit({MetadataNode::Kind::String, text}); }
    bool binary(binary_t& /*bytes*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(MetadataNode::Kind::Map); }
    bool start_array(std::size_t /*size*/) override { return open(MetadataNode::Kind::List); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool number_float(number_float_t value, const string_t& text) override
    {
        // The parser has put the locale's decimal point in the text.
        std::string digits = text;
        std::ranges::replace(digits, ',', '.');
        const bool isSize = value >= 0 && value < 0x1p53 && value == std::trunc(value);
        return emit({MetadataNode::Kind::Number, digits,
                     isSize ? std::optional(static_cast<std::uint64_t>(value)) : std::nullopt});
    }

    bool key(string_t& text) override
    {
        m_events.key(text);
        return true;
    }

    bool parse_error(std::size_t position, const std::string& /*token*/, const JsonValue::exception& error) override
    {
        std::string_view reason = error.what();
        reason = reason.substr(0, reason.find("; last read"));
        if (const std::size_t dash = reason.find(" - "); dash != std::string_view::npos)
            reason.remove_prefix(dash + 3);
        throw Error("invalid JSON at byte " + std::to_string(position) + ": " + elided(reason, 120));
    }

private:
    bool emit(JsonScalar value)
    {
        m_events.scalar(std::move(value));
        return true;
    }

    bool open(MetadataNode::Kind kind)
    {
        if (++m_depth > limits::nesting)
            limits::refuse("levels of nesting", limits::nesting);
        m_events.open(kind);
        return true;
    }

    bool close()
    {
        --m_depth;
        m_events.close();
        return true;
    }

    JsonEvents& m_events;
    std::size_t m_depth = 0;
};

} // namespace

void parseJson(std::string_view text, JsonEvents& events)
{
    SaxAdapter adapter(events);
    JsonValue::sax_parse(text.data(), text.data() + text.size(), &adapter);
}

void JsonTreeBuilder::scalar(JsonScalar value)
{
    add(value.kind, std::move(value.text));
}

void JsonTreeBuilder::open(MetadataNode::Kind kind)
{
    m_open.push_back(&add(kind, {}));
}

MetadataNode& JsonTreeBuilder::add(MetadataNode::Kind kind, std::string text)
{
    if (++m_values > m_valueLimit)
        limits::refuse("JSON values", m_valueLimit);
    if (m_open.empty())
        return m_root = {{}, kind, std::move(text), {}};
    MetadataNode& parent = *m_open.back();
    std::string key =
        parent.kind == MetadataNode::Kind::List ? std::to_string(parent.children.size()) : std::exchange(m_key, {});
    return parent.children.emplace_back(MetadataNode{std::move(key), kind, std::move(text), {}});
}

MetadataNode parseJsonTree(std::string_view text, std::size_t valueLimit)
{
    JsonTreeBuilder builder(valueLimit);
    parseJson(text, builder);
    return builder.take();
}

} // namespace tl::io
