#include "model/core/glob.h"

#include "model/core/text.h"

#include <cwctype>
#include <optional>

namespace tl {
namespace {

/// Takes one member of a set from `set`: a character, a range, or a class such as `[:digit:]`.
bool takeSetMember(std::string_view& set, char32_t character)
{
    if (const std::size_t end = set.find(":]"); set.starts_with("[:") && end != std::string_view::npos && end >= 2) {
        const std::string className(set.substr(2, end - 2));
        set.remove_prefix(end + 2);
        return std::iswctype(character, std::wctype(className.c_str())) != 0;
    }
    const char32_t low = takeCharacter(set);
    if (set.size() < 2 || set[0] != '-' || set[1] == ']')
        return character == low;
    set.remove_prefix(1);
    const char32_t high = takeCharacter(set);
    return character >= low && character <= high;
}

/// `pattern` starts just after a `[`. If that is never closed, nothing is taken and nothing is returned.
std::optional<bool> takeSet(std::string_view& pattern, char32_t character)
{
    std::string_view set = pattern;
    const bool isNegated = set.starts_with('!') || set.starts_with('^');
    set.remove_prefix(isNegated ? 1 : 0);
    bool isMember = false;
    while (!set.empty()) {
        isMember |= takeSetMember(set, character);
        if (set.starts_with(']')) {
            pattern = set.substr(1);
            return isMember != isNegated;
        }
    }
    return std::nullopt;
}

/// Takes from `pattern` the item that stands for one character, and says whether it matches.
bool takePatternItem(std::string_view& pattern, char32_t character)
{
    const char32_t item = takeCharacter(pattern);
    if (item == '[')
        return takeSet(pattern, character).value_or(character == '[');
    return item == '?' || item == character;
}

} // namespace

std::string literalGlob(std::string_view name)
{
    std::string pattern;
    for (const char c : name)
        pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string(1, c);
    return pattern;
}

bool matchesGlob(std::string_view pattern, std::string_view name)
{
    // After a mismatch, the last star takes one more character and the match goes on from there.
    bool hasStar = false;
    std::string_view patternAfterStar;
    std::string_view nameAfterStar;
    while (!name.empty()) {
        if (pattern.starts_with('*')) {
            pattern.remove_prefix(1);
            hasStar = true;
            patternAfterStar = pattern;
            nameAfterStar = name;
        } else if (pattern.empty() || !takePatternItem(pattern, takeCharacter(name))) {
            if (!hasStar)
                return false;
            takeCharacter(nameAfterStar);
            pattern = patternAfterStar;
            name = nameAfterStar;
        }
    }
    return pattern.find_first_not_of('*') == std::string_view::npos;
}

} // namespace tl
