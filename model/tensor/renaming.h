#pragma once

#include "model/core/regex.h"

#include <string>
#include <string_view>
#include <vector>

namespace tl {

/// Replaces each match of a Perl-style regular expression. In the replacement, `\1` and `$1` both stand for a group.
class RenameRule {
public:
    /// Throws if the expression is not valid.
    RenameRule(const std::string& pattern, const std::string& replacement);
    /// `REGEX=TEXT`, split at the last `=`.
    static RenameRule parse(std::string_view text);

    const std::string& pattern() const { return m_pattern; }
    const std::string& replacement() const { return m_replacement; }
    std::string text() const { return m_pattern + "=" + m_replacement; }
    std::string apply(const std::string& name) const;

private:
    std::string m_pattern;
    std::string m_replacement;
    Regex m_regex;
    /// The replacement as `Regex` takes it.
    std::string m_dollarReplacement;
};

/// Each rule works on what the one before it gave.
std::string renamed(std::string name, const std::vector<RenameRule>& rules);

/// Whether a name is the group itself or lies within it. A subfolder of a dump is a group too, and every name
/// lies within the empty group.
bool isInGroup(std::string_view name, std::string_view group);

/// A name within a group, without that. The group itself keeps its last part.
std::string_view relativeName(std::string_view name, std::string_view group);

} // namespace tl
