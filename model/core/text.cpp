#include "model/core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstring>

namespace tl {
namespace {

struct Character {
    char32_t codePoint = 0;
    std::size_t bytes = 0; ///< 0 where the text is not valid UTF-8.
};

bool isContinuation(char byte)
{
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

int continuationsOf(char32_t codePoint)
{
    if (codePoint < 0x80)
        return 0;
    if (codePoint < 0x800)
        return 1;
    return codePoint < 0x10000 ? 2 : 3;
}

Character firstCharacter(std::string_view text)
{
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80)
        return {lead, 1};
    const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
    if (lead < 0xC2 || lead > 0xF4 || text.size() < bytes)
        return {};
    char32_t codePoint = lead & (0x7FU >> bytes);
    for (std::size_t i = 1; i < bytes; ++i) {
        if (!isContinuation(text[i]))
            return {};
        codePoint = codePoint << 6 | (static_cast<unsigned char>(text[i]) & 0x3FU);
    }
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    if (codePoint < smallest[bytes] || codePoint > 0x10FFFF || (codePoint >= 0xD800 && codePoint <= 0xDFFF))
        return {};
    return {codePoint, bytes};
}

bool isControl(char32_t c)
{
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

/// These print as nothing, or as a plain space, and so make two different names look alike.
bool isInvisible(char32_t c)
{
    constexpr std::array<std::pair<char32_t, char32_t>, 13> ranges{{{0xA0, 0xA0},
                                                                    {0xAD, 0xAD},
                                                                    {0x34F, 0x34F},
                                                                    {0x61C, 0x61C},
                                                                    {0x115F, 0x1160},
                                                                    {0x180E, 0x180E},
                                                                    {0x2000, 0x200F},
                                                                    {0x202F, 0x202F},
                                                                    {0x205F, 0x206F},
                                                                    {0x3164, 0x3164},
                                                                    {0xFE00, 0xFE0F},
                                                                    {0xFEFF, 0xFEFF},
                                                                    {0xE0000, 0xE01EF}}};
    return std::ranges::any_of(ranges, [c](const auto& range) { return c >= range.first && c <= range.second; });
}

bool isWide(char32_t c)
{
    return (c >= 0x1100 && c <= 0x115F) || (c >= 0x2E80 && c <= 0xA4CF) || (c >= 0xAC00 && c <= 0xD7A3) ||
           (c >= 0xF900 && c <= 0xFAFF) || (c >= 0xFF00 && c <= 0xFF60) || (c >= 0x1F300 && c <= 0x3FFFD);
}

std::uint64_t firstWordOf(std::string_view text)
{
    std::uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    return word;
}

bool isPlainAscii(std::string_view text)
{
    // Eight bytes at a time: each of these three sets the top bit of a byte that is out of range.
    constexpr std::uint64_t ones = 0x0101010101010101;
    std::uint64_t odd = 0;
    for (; text.size() >= sizeof odd; text.remove_prefix(sizeof odd)) {
        const std::uint64_t word = firstWordOf(text);
        odd |= word | (word + ones) | (word - ' ' * ones);
    }
    return (odd & 0x80 * ones) == 0 && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

std::string escaped(std::string_view text, bool escapeControls)
{
    std::string result;
    while (!text.empty()) {
        const Character next = firstCharacter(text);
        const auto code = static_cast<unsigned>(next.codePoint);
        if (next.bytes == 0)
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
        else if (!escapeControls || !(isControl(next.codePoint) || isInvisible(next.codePoint)))
            result += text.substr(0, next.bytes);
        else if (code == '\n')
            result += "\\n";
        else if (code > 0xFFFF)
            result += fmt::format("\\U{:08x}", code);
        else
            result += code < 0x80 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
        text.remove_prefix(std::max<std::size_t>(next.bytes, 1));
    }
    return result;
}

bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

/// Removes the leading digits from `text` and returns them without leading zeros.
std::string_view takeNumber(std::string_view& text)
{
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
    const std::string_view digits = text.substr(0, length);
    text.remove_prefix(length);
    return digits.substr(std::min(digits.find_first_not_of('0'), length));
}

} // namespace

std::string validUtf8(std::string text)
{
    if (isPlainAscii(text))
        return text;
    return escaped(text, false);
}

std::string printable(std::string_view text)
{
    return isPlainAscii(text) ? std::string(text) : escaped(text, true);
}

std::string elided(std::string_view text, std::size_t maxBytes)
{
    if (text.size() <= maxBytes)
        return std::string(text);
    while (maxBytes > 0 && isContinuation(text[maxBytes]))
        --maxBytes;
    return std::string(text.substr(0, maxBytes)) + "…";
}

std::size_t displayWidth(std::string_view text)
{
    if (isPlainAscii(text))
        return text.size();
    std::size_t width = 0;
    while (!text.empty()) {
        const Character next = firstCharacter(text);
        const bool combines = next.codePoint >= 0x300 && next.codePoint <= 0x36F;
        if (!combines)
            width += isWide(next.codePoint) ? 2 : 1;
        text.remove_prefix(std::max<std::size_t>(next.bytes, 1));
    }
    return width;
}

void appendUtf8(std::string& text, char32_t codePoint)
{
    const int continuations = continuationsOf(codePoint);
    constexpr std::array<char32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
    text += static_cast<char>(leads[continuations] | codePoint >> (6 * continuations));
    for (int i = continuations - 1; i >= 0; --i)
        text += static_cast<char>(0x80 | (codePoint >> (6 * i) & 0x3F));
}

char32_t takeCharacter(std::string_view& text)
{
    assert(!text.empty() && "there is a character to take");
    const Character next = firstCharacter(text);
    const char32_t taken = next.bytes != 0 ? next.codePoint : static_cast<unsigned char>(text.front());
    text.remove_prefix(std::max<std::size_t>(next.bytes, 1));
    return taken;
}

std::string_view trimmed(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::vector<std::string_view> trimmedParts(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
        end = std::min(text.find(separator, begin), text.size());
        parts.push_back(trimmed(text.substr(begin, end - begin)));
    }
    return parts;
}

std::string shellPath(const std::string& path)
{
    return shellWord(path.starts_with('-') ? "./" + path : path);
}

std::string shellWord(const std::string& text)
{
    if (!text.empty() &&
        text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./=:,+-") ==
            std::string::npos)
        return text;
    // Control characters could act as keys when pasted, so they are spelled out.
    const bool isPlain = printable(text) == text;
    std::string word;
    for (const char c : text) {
        if (c == '\'')
            word += isPlain ? "'\\''" : "\\'";
        else if (c == '\\' && !isPlain)
            word += "\\\\";
        else
            word += c;
    }
    return isPlain ? "'" + word + "'" : "$'" + printable(word) + "'";
}

std::string asciiLower(std::string_view text)
{
    std::string lower(text);
    for (char& c : lower)
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return lower;
}

bool naturalLess(std::string_view a, std::string_view b)
{
    // Names share long prefixes: start at the number in which they first differ.
    constexpr std::size_t word = sizeof(std::uint64_t);
    const std::size_t shorter = std::min(a.size(), b.size());
    std::size_t common = 0;
    while (common + word <= shorter && firstWordOf(a.substr(common)) == firstWordOf(b.substr(common)))
        common += word;
    while (common < shorter && a[common] == b[common])
        ++common;
    while (common > 0 && isDigit(a[common - 1]))
        --common;
    std::string_view restA = a.substr(common);
    std::string_view restB = b.substr(common);
    while (!restA.empty() && !restB.empty()) {
        if (isDigit(restA.front()) && isDigit(restB.front())) {
            const std::string_view numberA = takeNumber(restA);
            const std::string_view numberB = takeNumber(restB);
            if (numberA != numberB)
                return numberA.size() != numberB.size() ? numberA.size() < numberB.size() : numberA < numberB;
        } else if (restA.front() != restB.front()) {
            return static_cast<unsigned char>(restA.front()) < static_cast<unsigned char>(restB.front());
        } else {
            restA.remove_prefix(1);
            restB.remove_prefix(1);
        }
    }
    return restA.size() != restB.size() ? restA.empty() : a < b;
}

} // namespace tl
