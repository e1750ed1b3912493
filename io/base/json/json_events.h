#pragma once

#include "model/tensor/metadata.h"

#include <optional>

namespace tl::io {

struct JsonScalar {
    MetadataNode::Kind kind;
    std::string text;
    /// Set for a number that is whole, not negative, and exact.
    std::optional<std::uint64_t> size;
};

/// Receives a JSON text as it is parsed. Unlike a document tree this sees duplicate keys and keeps their order,
/// in linear time.
class JsonEvents {
public:
    virtual ~JsonEvents() = default;

    virtual void key(std::string text) = 0;
    virtual void scalar(JsonScalar value) = 0;
    /// `kind` is `Map` or `List`.
    virtual void open(MetadataNode::Kind kind) = 0;
    virtual void close() = 0;
};

/// Throws on invalid JSON or too deep a nesting.
void parseJson(std::string_view text, JsonEvents& events);

/// Builds one value as a tree.
class JsonTreeBuilder final : public JsonEvents {
public:
    explicit JsonTreeBuilder(std::size_t valueLimit) : m_valueLimit(valueLimit) {}

    void key(std::string text) override { m_key = std::move(text); }
    void scalar(JsonScalar value) override;
    void open(MetadataNode::Kind kind) override;
    void close() override { m_open.pop_back(); }

    bool isComplete() const { return m_values != 0 && m_open.empty(); }
    std::size_t valueCount() const { return m_values; }
    MetadataNode take() { return std::move(m_root); }

private:
    MetadataNode& add(MetadataNode::Kind kind, std::string text);

    std::size_t m_valueLimit;
    std::size_t m_values = 0;
    MetadataNode m_root;
    std::vector<MetadataNode*> m_open;
    std::string m_key;
};

MetadataNode parseJsonTree(std::string_view text, std::size_t valueLimit);

} // namespace tl::io
