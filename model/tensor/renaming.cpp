#include "model/tensor/renaming.h"

#include "model/core/error.h"
#include <array>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace tl {
namespace {

PCRE2_SPTR units(const std::string& text)
{
    return reinterpret_cast<PCRE2_SPTR>(text.c_str());
}

std::string pcreMessage(int code)
{
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(code, message.data(), message.size());
    return reinterpret_cast<const char*>(message.data());
}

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

struct RenameRule::Compiled {
    std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code{nullptr, pcre2_code_free};
    std::string replacement;
};

RenameRule::RenameRule(std::string pattern, std::string replacement)
    : m_pattern(std::move(pattern)), m_replacement(std::move(replacement))
{
    auto compiled = std::make_shared<Compiled>();
    int failure = 0;
    PCRE2_SIZE offset = 0;
    compiled->code.reset(pcre2_compile(units(m_pattern), m_pattern.size(), PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C,
                                       &failure, &offset, nullptr));
    if (!compiled->code)
        throw Error("the rename rule '" + text() + "' is not valid: " + pcreMessage(failure));
    compiled->replacement = withDollars(m_replacement);
    m_compiled = std::move(compiled);
}

RenameRule RenameRule::parse(std::string_view text)
{
    const std::size_t split = text.rfind('=');
    if (split == std::string_view::npos || split == 0)
        throw Error::mismatch("rename rule", "REGEX=TEXT", "'" + std::string(text) + "'");
    return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

std::string RenameRule::apply(const std::string& name) const
{
    constexpr std::uint32_t options =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    const std::string& replacement = m_compiled->replacement;
    std::string result;
    PCRE2_SIZE size = name.size() + replacement.size() + 1;
    int status = PCRE2_ERROR_NOMEMORY;
    for (int attempt = 0; attempt < 2 && status == PCRE2_ERROR_NOMEMORY; ++attempt) {
        result.resize(size);
        status = pcre2_substitute(m_compiled->code.get(), units(name), name.size(), 0, options, nullptr, nullptr,
                                  units(replacement), replacement.size(), reinterpret_cast<PCRE2_UCHAR*>(result.data()),
                                  &size);
    }
    if (status < 0)
        throw Error("the rename rule '" + text() + "' failed: " + pcreMessage(status), {}, name);
    result.resize(size);
    return result;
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
