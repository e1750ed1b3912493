#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// Spells each byte that is not part of valid UTF-8 as `\xNN`.
std::string validUtf8(std::string text);

/// Also spells out control, direction-changing and invisible characters, so that text from a file cannot steer a
/// terminal or disguise itself in a label.
std::string printable(std::string_view text);

/// The text as one word of a command for a POSIX shell.
std::string shellWord(const std::string& text);

/// The same for a path, which must not be taken for a flag if it starts with a dash.
std::string shellPath(const std::string& path);

/// At most `maxBytes` of the text, cut between characters and marked with an ellipsis.
std::string elided(std::string_view text, std::size_t maxBytes);

/// Terminal columns taken by valid UTF-8.
std::size_t displayWidth(std::string_view text);

void appendUtf8(std::string& text, char32_t codePoint);

/// Removes the first character from a text that is not empty. A byte that is not UTF-8 counts as one.
char32_t takeCharacter(std::string_view& text);

/// Without the spaces and tabs at its ends.
std::string_view trimmed(std::string_view text);

/// The parts between separators, each of them trimmed. There is at least one.
std::vector<std::string_view> trimmedParts(std::string_view text, char separator);

std::string asciiLower(std::string_view text);

/// Orders runs of digits by value: `layers.2` comes before `layers.10`.
bool naturalLess(std::string_view a, std::string_view b);

} // namespace tl
