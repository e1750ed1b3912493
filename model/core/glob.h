#pragma once

#include <string>
#include <string_view>

namespace tl {

/// Matches a whole name as Python's `fnmatch` does: `*`, `?` and `[…]`, with the backslash an ordinary character.
/// The C library's own works on bytes or on characters, depending on the locale, and stops at a NUL.
bool matchesGlob(std::string_view pattern, std::string_view name);

/// The pattern that matches just this name.
std::string literalGlob(std::string_view name);

} // namespace tl
