#pragma once

#include <cstdint>
#include <optional>
#include <string>

/// The ways in which a pickle spells numbers and strings. Each throws on a malformed one.
namespace tl::io::pickle {

/// Nothing if it is a valid integer that needs more than 64 bits.
std::optional<std::int64_t> parseDecimal(std::string_view digits);
double parseFloat(std::string_view digits);

/// Little-endian two's complement; nothing if it needs more than 64 bits.
std::optional<std::int64_t> parseTwosComplement(std::string_view bytes);
std::string twosComplementDigits(std::string_view bytes);

/// A Python 2 string's `repr`, with its quotes.
std::string parseQuoted(std::string_view text);
/// Python's `raw-unicode-escape`, to UTF-8.
std::string parseRawUnicode(std::string_view text);
/// One byte per character: how protocol 2 carries `bytes` inside a string.
std::string latin1OfUtf8(std::string_view text);

} // namespace tl::io::pickle
