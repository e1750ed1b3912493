#pragma once

#include "model/tensor/metadata.h"

#include <concepts>
#include <optional>
#include <span>

namespace tl::io {

/// Writes compact JSON in the order given, a piece at a time, so that large outputs need no document tree.
class JsonWriter {
public:
    /// `AsciiOnly` output is safe to show on any terminal.
    enum class Escaping : std::uint8_t { Minimal, AsciiOnly };

    explicit JsonWriter(Escaping escaping) : m_escaping(escaping) {}

    JsonWriter& beginObject() { return begin('{'); }
    JsonWriter& endObject() { return end('}'); }
    JsonWriter& beginArray() { return begin('['); }
    JsonWriter& endArray() { return end(']'); }
    JsonWriter& key(std::string_view name);

    JsonWriter& value(std::nullptr_t) { return literal("null"); }
    JsonWriter& value(std::string_view text);
    /// NaN and infinities, which JSON lacks, become null.
    JsonWriter& value(double number);
    JsonWriter& value(const MetadataNode& node);
    JsonWriter& value(const std::vector<double>& numbers);
    JsonWriter& value(const std::vector<std::uint64_t>& numbers);

    template <std::integral T>
    JsonWriter& value(T number)
    {
        if constexpr (std::same_as<T, bool>)
            return literal(number ? "true" : "false");
        else
            return literal(std::to_string(number));
    }

    template <class T>
    JsonWriter& value(const std::optional<T>& maybe)
    {
        return maybe ? value(*maybe) : value(nullptr);
    }

    template <class T>
    JsonWriter& value(const std::vector<T>& items)
    {
        beginArray();
        for (const T& item : items)
            value(item);
        return endArray();
    }

    template <class T>
    JsonWriter& field(std::string_view name, const T& content)
    {
        return key(name).value(content);
    }

    /// The text written since the last call.
    std::string take();

private:
    JsonWriter& literal(std::string_view text);
    template <class Number>
    JsonWriter& numberList(std::span<const Number> numbers);
    JsonWriter& begin(char bracket);
    JsonWriter& end(char bracket);

    Escaping m_escaping;
    std::string m_text;
    bool m_needsComma = false;
};

} // namespace tl::io
