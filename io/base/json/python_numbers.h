#pragma once

#include <string>
#include <string_view>

/// Python writes `Infinity`, `-Infinity` and `NaN` where JSON has no number. They pass through a parser as strings.
namespace tl::io {

std::string withPythonNumbersDisguised(std::string_view text);
std::string withPythonNumbersRestored(std::string json);

/// The number that a parsed string stands for; empty if it is an ordinary string.
std::string_view pythonNumberBehind(std::string_view parsed);

} // namespace tl::io
