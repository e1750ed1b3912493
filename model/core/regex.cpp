#include "model/core/regex.h"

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

} // namespace

struct Regex::Compiled {
    std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code{nullptr, pcre2_code_free};
};

Regex::Regex(const std::string& pattern)
{
    auto compiled = std::make_shared<Compiled>();
    int failure = 0;
    PCRE2_SIZE offset = 0;
    compiled->code.reset(
        pcre2_compile(units(pattern), pattern.size(), PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &failure, &offset, nullptr));
    if (!compiled->code)
        throw Error(pcreMessage(failure));
    m_compiled = std::move(compiled);
}

bool Regex::matchesStartOf(const std::string& text, std::uint32_t mostSteps) const
{
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(pcre2_match_data_create(1, nullptr),
                                                                                    pcre2_match_data_free);
    const std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)> context(
        pcre2_match_context_create(nullptr), pcre2_match_context_free);
    if (!match || !context)
        throw std::bad_alloc();
    pcre2_set_match_limit(context.get(), mostSteps);
    const int status =
        pcre2_match(m_compiled->code.get(), units(text), text.size(), 0, PCRE2_ANCHORED, match.get(), context.get());
    if (status < 0 && status != PCRE2_ERROR_NOMATCH)
        throw Error(pcreMessage(status));
    return status >= 0;
}

std::string Regex::replaced(const std::string& text, const std::string& replacement) const
{
    constexpr std::uint32_t options =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    std::string result;
    PCRE2_SIZE size = text.size() + replacement.size() + 1;
    int status = PCRE2_ERROR_NOMEMORY;
    for (int attempt = 0; attempt < 2 && status == PCRE2_ERROR_NOMEMORY; ++attempt) {
        result.resize(size);
        status = pcre2_substitute(m_compiled->code.get(), units(text), text.size(), 0, options, nullptr, nullptr,
                                  units(replacement), replacement.size(), reinterpret_cast<PCRE2_UCHAR*>(result.data()),
                                  &size);
    }
    if (status < 0)
        throw Error(pcreMessage(status));
    result.resize(size);
    return result;
}

} // namespace tl
