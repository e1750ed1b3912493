#include "io/formats/gguf/header.h"

#include "io/base/input.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fmt/format.h>
#include <zlib.h>

namespace tl::io {
namespace {

/// In the order of their numbers in a file.
enum class GgufValue : std::uint8_t { U8, I8, U16, I16, U32, I32, F32, Bool, String, Array, U64, I64, F64 };

class GgufHeaderParser {
public:
    GgufHeaderParser(const ByteSource& file, std::stop_token stop) : m_file(file), m_stop(std::move(stop)) {}

    GgufHeader parse()
    {
        take(4); // The signature.
        readVersion();
        // These are the sizes of an entry and of a pair whose names are empty.
        const std::uint64_t tensorCount = readCount("tensor", 24);
        const std::uint64_t pairCount = readCount("metadata key", 13);
        if (tensorCount > limits::tensors)
            limits::refuse("tensors", limits::tensors);

        GgufHeader header{.isBigEndian = m_isBigEndian};
        for (std::uint64_t i = 0; i < pairCount; ++i) {
            std::string key = validUtf8(std::string(readString()));
            const bool isOfTokenizer = key.starts_with("tokenizer.");
            m_longestWholeArray = isOfTokenizer ? itemsOfAFoldedArray : limits::ggufArrayItems;
            header.metadata.children.push_back(readValue(readType(), 1));
            header.metadata.children.back().key = std::move(key);
        }
        for (std::uint64_t i = 0; i < tensorCount; ++i)
            header.entries.push_back(readEntry());
        header.size = m_position;
        return header;
    }

private:
    using Kind = MetadataNode::Kind;
    static constexpr std::uint64_t itemsOfAFoldedArray = 8;

    /// The bytes last until the next call.
    std::string_view take(std::uint64_t count)
    {
        if (count > m_file.size() - m_position)
            throw Error(fmt::format("truncated inside the header: at byte {} it needs {}, and has {} left",
                                    groupDigits(m_position), counted(count, "byte"),
                                    groupDigits(m_file.size() - m_position)));
        if (m_position + count > limits::headerBytes)
            limits::refuse("bytes of header", limits::headerBytes);
        if (m_position + count > m_bufferStart + m_buffer.size()) {
            constexpr std::uint64_t bytesReadAtOnce = 256 << 10;
            throwIfStopped(m_stop);
            m_bufferStart = m_position;
            m_buffer =
                m_file.readText(m_position, std::max(count, std::min(bytesReadAtOnce, m_file.size() - m_position)));
        }
        m_position += count;
        return std::string_view(m_buffer).substr(m_position - count - m_bufferStart, count);
    }

    template <class Number>
    Number read()
    {
        std::array<char, sizeof(Number)> bytes{};
        std::ranges::copy(take(bytes.size()), bytes.begin());
        if (m_isBigEndian)
            std::ranges::reverse(bytes);
        return std::bit_cast<Number>(bytes);
    }

    std::string_view readString() { return take(read<std::uint64_t>()); }

    void readVersion()
    {
        auto version = read<std::uint32_t>();
        m_isBigEndian = (version & 0xFFFF) == 0;
        if (m_isBigEndian)
            version = __builtin_bswap32(version);
        if (version != 2 && version != 3)
            throw UnsupportedFormat(fmt::format("this is GGUF version {}, and only 2 and 3 can be opened", version));
    }

    /// A count that the rest of the file has room for.
    std::uint64_t readCount(std::string_view noun, std::uint64_t leastBytesOfEach)
    {
        const auto count = read<std::uint64_t>();
        if (const std::uint64_t left = m_file.size() - m_position; count > left / leastBytesOfEach)
            throw Error(fmt::format("truncated or corrupt: the header claims {}, and the file has only {} left",
                                    counted(count, noun), counted(left, "byte")));
        return count;
    }

    GgufValue readType()
    {
        const auto type = read<std::uint32_t>();
        if (type > static_cast<std::uint32_t>(GgufValue::F64))
            throw Error(fmt::format("the header is corrupt: a value before byte {} has the unknown type {}",
                                    groupDigits(m_position), type));
        return static_cast<GgufValue>(type);
    }

    template <class Number>
    MetadataNode readNumber()
    {
        const auto number = read<Number>();
        return {.kind = std::isfinite(number) ? Kind::Number : Kind::Other, .text = fmt::format("{}", +number)};
    }

    MetadataNode readValue(GgufValue type, std::size_t depth)
    {
        if (++m_valuesKept > limits::metadataValues)
            limits::refuse("metadata values", limits::metadataValues);
        switch (type) {
        case GgufValue::U8:
            return readNumber<std::uint8_t>();
        case GgufValue::I8:
            return readNumber<std::int8_t>();
        case GgufValue::U16:
            return readNumber<std::uint16_t>();
        case GgufValue::I16:
            return readNumber<std::int16_t>();
        case GgufValue::U32:
            return readNumber<std::uint32_t>();
        case GgufValue::I32:
            return readNumber<std::int32_t>();
        case GgufValue::U64:
            return readNumber<std::uint64_t>();
        case GgufValue::I64:
            return readNumber<std::int64_t>();
        case GgufValue::F32:
            return readNumber<float>();
        case GgufValue::F64:
            return readNumber<double>();
        case GgufValue::Bool:
            return {.kind = Kind::Boolean, .text = read<std::uint8_t>() != 0 ? "true" : "false"};
        case GgufValue::String:
            return {.kind = Kind::String, .text = validUtf8(std::string(readString()))};
        default:
            return readArray(depth);
        }
    }

    MetadataNode readArray(std::size_t depth)
    {
        if (depth > limits::ggufNesting)
            limits::refuse("arrays inside one another", limits::ggufNesting);
        const GgufValue type = readType();
        const std::uint64_t count = readCount("array item", 1);
        const std::uint64_t kept = count > m_longestWholeArray ? itemsOfAFoldedArray : count;

        MetadataNode items{.kind = Kind::List};
        for (std::uint64_t i = 0; i < kept; ++i)
            items.children.push_back(readValue(type, depth + 1));
        if (kept == count)
            return items;
        // The checksum tells two vocabularies of one size apart.
        m_checksum = 0;
        for (std::uint64_t i = kept; i < count; ++i)
            skipValue(type, depth + 1);
        items.key = "first";
        return {.text = std::string(foldedArrayClass),
                .children = {{"count", Kind::Number, std::to_string(count)},
                             std::move(items),
                             {"crc32_of_rest", Kind::String, fmt::format("{:08x}", m_checksum)}}};
    }

    void addToChecksum(std::string_view bytes)
    {
        m_checksum = crc32_z(m_checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }

    void skipValue(GgufValue type, std::size_t depth)
    {
        constexpr std::array<std::size_t, 13> widths{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
        if (type == GgufValue::String) {
            addToChecksum(readString());
            addToChecksum("\n");
        } else if (type == GgufValue::Array) {
            if (depth > limits::ggufNesting)
                limits::refuse("arrays inside one another", limits::ggufNesting);
            const GgufValue itemType = readType();
            for (std::uint64_t left = readCount("array item", 1); left != 0; --left)
                skipValue(itemType, depth + 1);
        } else {
            std::string bytes(take(widths.at(static_cast<std::size_t>(type))));
            if (m_isBigEndian)
                std::ranges::reverse(bytes);
            addToChecksum(bytes);
        }
    }

    GgufEntry readEntry()
    {
        GgufEntry entry{.name = std::string(readString())};
        const auto rank = read<std::uint32_t>();
        if (rank > limits::rank)
            limits::refuse("axes (rank)", limits::rank);
        entry.shape.resize(rank);
        for (auto size = entry.shape.rbegin(); size != entry.shape.rend(); ++size)
            *size = read<std::uint64_t>();
        entry.type = read<std::uint32_t>();
        entry.offset = read<std::uint64_t>();
        return entry;
    }

    const ByteSource& m_file;
    std::stop_token m_stop;
    std::string m_buffer;
    std::uint64_t m_bufferStart = 0;
    std::uint64_t m_position = 0;
    bool m_isBigEndian = false;
    std::uint64_t m_longestWholeArray = 0;
    std::size_t m_valuesKept = 0;
    uLong m_checksum = 0;
};

} // namespace

GgufHeader parseGgufHeader(const ByteSource& file, const std::stop_token& stop)
{
    return GgufHeaderParser(file, stop).parse();
}

} // namespace tl::io
