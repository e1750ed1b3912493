#include "io/formats/pickle/literals.h"

#include "io/base/input.h"
#include "model/core/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tl::io::pickle {
namespace {

Error malformed(const std::string& expected, std::string_view found)
{
    return Error::mismatch("literal", expected, "'" + elided(found, 40) + "'");
}

/// Removes exactly `count` hexadecimal digits from the front of `text`.
char32_t takeHex(std::string_view& text, std::size_t count)
{
    std::uint32_t value = 0;
    if (text.size() < count ||
        std::from_chars(text.begin(), text.begin() + count, value, 16).ptr != text.begin() + count || value > 0x10FFFF)
        throw malformed("a hexadecimal escape", text);
    text.remove_prefix(count);
    return value;
}

char takeChar(std::string_view& text)
{
    const char first = text.front();
    text.remove_prefix(1);
    return first;
}

bool isNegative(std::string_view bytes)
{
    return !bytes.empty() && (bytes.back() & 0x80) != 0;
}

/// Removes what follows a backslash, and returns the byte that it stands for.
char takeEscaped(std::string_view& text)
{
    switch (const char code = takeChar(text)) {
    case 'x':
        return static_cast<char>(takeHex(text, 2));
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    default:
        return code;
    }
}

} // namespace

std::optional<std::int64_t> parseDecimal(std::string_view digits)
{
    std::int64_t value = 0;
    const auto [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (status == std::errc::invalid_argument || end != digits.data() + digits.size())
        throw malformed("an integer", digits);
    return status == std::errc() ? std::optional(value) : std::nullopt;
}

double parseFloat(std::string_view digits)
{
    double value = 0;
    const auto [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (status != std::errc() || end != digits.data() + digits.size())
        throw malformed("a float", digits);
    return value;
}

std::optional<std::int64_t> parseTwosComplement(std::string_view bytes)
{
    if (bytes.size() > 8)
        return std::nullopt;
    const std::uint64_t signBits = isNegative(bytes) && bytes.size() < 8 ? ~std::uint64_t{0} << (8 * bytes.size()) : 0;
    return static_cast<std::int64_t>(littleEndian(bytes) | signBits);
}

std::string twosComplementDigits(std::string_view bytes)
{
    constexpr std::size_t longestSpelled = 64; // Spelling takes quadratic time.
    if (bytes.size() > longestSpelled)
        return "<integer of " + std::to_string(bytes.size()) + " bytes>";
    const bool negative = isNegative(bytes);
    std::string digits = "0"; // Lowest first.
    const auto multiplyAndAdd = [&](unsigned factor, unsigned carry) {
        for (char& digit : digits) {
            carry += static_cast<unsigned>(digit - '0') * factor;
            digit = static_cast<char>('0' + carry % 10);
            carry /= 10;
        }
        for (; carry != 0; carry /= 10)
            digits += static_cast<char>('0' + carry % 10);
    };
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
        multiplyAndAdd(256, static_cast<unsigned char>(negative ? ~*byte : *byte));
    if (negative) {
        multiplyAndAdd(1, 1);
        digits += '-';
    }
    std::ranges::reverse(digits);
    return digits;
}

std::string parseQuoted(std::string_view text)
{
    if (text.size() < 2 || text.front() != text.back() || (text.front() != '\'' && text.front() != '"'))
        throw malformed("a quoted string", text);
    text = text.substr(1, text.size() - 2);
    std::string result;
    while (!text.empty()) {
        const char next = takeChar(text);
        result += next == '\\' && !text.empty() ? takeEscaped(text) : next;
    }
    return result;
}

std::string parseRawUnicode(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const char next = takeChar(text);
        if (next == '\\' && (text.starts_with('u') || text.starts_with('U'))) {
            const std::size_t digits = takeChar(text) == 'u' ? 4 : 8;
            appendUtf8(result, takeHex(text, digits));
        } else {
            appendUtf8(result, static_cast<unsigned char>(next));
        }
    }
    return result;
}

std::string latin1OfUtf8(std::string_view text)
{
    std::string bytes;
    bytes.reserve(text.size());
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(takeChar(text));
        if (lead >= 0x80 && ((lead & 0xFE) != 0xC2 || text.empty()))
            throw Error("a string that stands for bytes has a character beyond Latin-1");
        bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (takeChar(text) & 0x3F));
    }
    return bytes;
}

} // namespace tl::io::pickle
