#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace tl {

/// A Perl-style regular expression. Each call throws PCRE2's own reason if it fails.
class Regex {
public:
    explicit Regex(const std::string& pattern);

    /// As Python's `re.match`: the match must begin at the start, and may end anywhere.
    bool matchesStartOf(const std::string& text, std::uint32_t mostSteps) const;
    /// Replaces each match. In the replacement, `$1` stands for a group.
    std::string replaced(const std::string& text, const std::string& replacement) const;

private:
    struct Compiled;

    std::shared_ptr<const Compiled> m_compiled;
};

} // namespace tl
