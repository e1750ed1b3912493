#include "io/base/json/python_numbers.h"

#include <algorithm>
#include <array>

namespace tl::io {
namespace {

constexpr std::array<std::string_view, 3> pythonNumbers{"-Infinity", "Infinity", "NaN"};
constexpr std::string_view disguisePrefix = "tensorloupe:number:";

std::string disguised(std::string_view number)
{
    return '"' + std::string(disguisePrefix) + std::string(number) + '"';
}

} // namespace

std::string withPythonNumbersDisguised(std::string_view text)
{
    std::string json;
    bool isInString = false;
    while (!text.empty()) {
        const auto number =
            std::ranges::find_if(pythonNumbers, [&](std::string_view word) { return text.starts_with(word); });
        if (!isInString && number != pythonNumbers.end()) {
            json += disguised(*number);
            text.remove_prefix(number->size());
            continue;
        }
        isInString = isInString != (text.front() == '"');
        const std::string_view character = text.substr(0, isInString && text.front() == '\\' ? 2 : 1);
        json += character;
        text.remove_prefix(character.size());
    }
    return json;
}

std::string withPythonNumbersRestored(std::string json)
{
    for (const std::string_view number : pythonNumbers) {
        const std::string disguise = disguised(number);
        for (auto at = json.find(disguise); at != std::string::npos; at = json.find(disguise, at))
            json.replace(at, disguise.size(), number);
    }
    return json;
}

std::string_view pythonNumberBehind(std::string_view parsed)
{
    return parsed.starts_with(disguisePrefix) ? parsed.substr(disguisePrefix.size()) : std::string_view();
}

} // namespace tl::io
