#include "io/formats/safetensors/header.h"

#include "io/base/json/json_events.h"
#include "model/core/limits.h"
#include "model/core/text.h"

namespace tl::io {
namespace {

using Kind = MetadataNode::Kind;

/// Depth 1 holds the names, depth 2 an entry's fields, and depth 3 the numbers of its lists.
class HeaderParser final : public JsonEvents {
public:
    SafetensorsHeader take() { return std::move(m_header); }

    void key(std::string text) override
    {
        if (m_metadata)
            m_metadata->key(std::move(text));
        else if (m_depth == 1 && text == safetensorsMetadataKey)
            m_metadata.emplace(limits::metadataValues);
        else if (m_depth == 1)
            beginEntry(std::move(text));
        else if (m_depth == 2)
            m_field = std::move(text);
    }

    void scalar(JsonScalar value) override
    {
        if (m_metadata) {
            m_metadata->scalar(std::move(value));
            finishMetadata();
        } else if (m_depth == 2 && m_field == "dtype" && value.kind == Kind::String) {
            entry().dtype = std::move(value.text);
        } else if (m_depth == 3 && m_list != nullptr) {
            addSize(value);
        }
    }

    void open(Kind kind) override
    {
        if (m_metadata)
            return m_metadata->open(kind);
        if (m_depth == 0 && kind != Kind::Map)
            throw Error::mismatch("header", "a JSON object", "an array");
        if (m_depth == 2 && kind == Kind::List && (m_field == "shape" || m_field == "data_offsets"))
            m_list = &(m_field == "shape" ? entry().shape : entry().offsets).emplace();
        else if (m_list != nullptr)
            entry().fault = m_field + ": expected whole numbers, found a nested value";
        ++m_depth;
    }

    void close() override
    {
        if (m_metadata) {
            m_metadata->close();
            finishMetadata();
        } else if (--m_depth == 2) {
            m_list = nullptr;
        }
    }

private:
    HeaderEntry& entry() { return m_header.entries.back(); }

    void beginEntry(std::string name)
    {
        // No real entry is under 40 bytes, so more than this cannot be tensors that fit the header limit.
        constexpr std::size_t mostEntries = limits::headerBytes / 40;
        if (m_header.entries.size() >= mostEntries)
            limits::refuse("tensors in one header", mostEntries);
        m_header.entries.push_back({.name = std::move(name)});
        m_field.clear();
    }

    void addSize(const JsonScalar& value)
    {
        if (!value.size)
            entry().fault = m_field + ": expected a size from 0 to 2^64 - 1, found " + elided(value.text, 40);
        else if (m_list->size() <= limits::rank) // One more than the limit is enough to be refused.
            m_list->push_back(*value.size);
        m_header.hasFloatSizes |= value.size && value.text.find_first_of(".eE") != std::string::npos;
    }

    void finishMetadata()
    {
        if (m_metadata && m_metadata->isComplete()) {
            m_header.metadata = m_metadata->take();
            m_metadata.reset();
        }
    }

    SafetensorsHeader m_header;
    std::optional<JsonTreeBuilder> m_metadata;
    int m_depth = 0;
    std::string m_field;
    Shape* m_list = nullptr;
};

} // namespace

SafetensorsHeader parseSafetensorsHeader(std::string_view json)
{
    HeaderParser parser;
    parseJson(json, parser);
    return parser.take();
}

} // namespace tl::io
