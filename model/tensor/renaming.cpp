#include "model/tensor/renaming.h"

#include "model/core/error.h"

namespace tl {
namespace {

/// Python's `\1`, `\g<name>` and `\.` as PCRE2 writes them.
std::string withDollars(std::string_view text)
{
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view rest = text.substr(i + 1);
        if (text[i] != '\\' || rest.empty()) {
            result += text[i];
        } else if (const std::size_t close = rest.find('>');
                   rest.starts_with("g<") && close != std::string_view::npos) {
            result += "${" + std::string(rest.substr(2, close - 2)) + "}";
            i += close + 1;
        } else {
            if (rest[0] >= '0' && rest[0] <= '9')
                result += std::string("${") + rest[0] + "}";
            else if (rest[0] == '$')
                result += "$$";
            else
                result += rest[0];
            ++i;
        }
    }
    return result;
}

bool separatesGroups(char c)
{
    return c == '.' || c == '/';
}

} // namespace

RenameRule::RenameRule(const std::string& pattern, const std::string& replacement)
try : m_pattern(pattern), m_replacement(replacement), m_regex(pattern), m_dollarReplacement(withDollars(replacement)) {
} catch (const Error& error) {
    throw Error("the rename rule '" + pattern + "=" + replacement + "' is not valid: " + error.cause());
}

RenameRule RenameRule::parse(std::string_view text)
{
    const std::size_t split = text.rfind('=');
    if (split == std::string_view::npos || split == 0)
        throw Error::mismatch("rename rule", "REGEX=TEXT", "'" + std::string(text) + "'");
    return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

std::string RenameRule::apply(const std::string& name) const
try {
    return m_regex.replaced(name, m_dollarReplacement);
} catch (const Error& error) {
    throw Error("the rename rule '" + text() + "' failed: " + error.cause(), {}, name);
}

std::string renamed(std::string name, const std::vector<RenameRule>& rules)
{
    for (const RenameRule& rule : rules)
        name = rule.apply(name);
    return name;
}

bool isInGroup(std::string_view name, std::string_view group)
{
    if (group.empty() || name == group)
        return true;
    return name.starts_with(group) && (separatesGroups(group.back()) || separatesGroups(name[group.size()]));
}

std::string_view relativeName(std::string_view name, std::string_view group)
{
    if (group.empty())
        return name;
    if (name == group)
        return name.substr(name.rfind('.') + 1);
    return name.substr(group.size() + (separatesGroups(group.back()) ? 0 : 1));
}

} // namespace tl
