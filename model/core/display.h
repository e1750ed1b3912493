#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

/// Numbers as people read them, the same in the window and the terminal, whatever the locale.
namespace tl {

/// `1,234,567`
std::string groupDigits(std::uint64_t value);
/// `1 tensor`, `1,200 tensors`
std::string counted(std::uint64_t count, std::string_view noun);
/// `124 M`
std::string shortCount(std::uint64_t value);
/// `86.0 MiB`
std::string displayBytes(std::uint64_t bytes);
/// `700`, `0.0003`, `1e-5`, `2.5e9`, to `digits` significant digits. Under a million, the whole part is never cut
/// short.
std::string displayNumber(double value, int digits = 4);
/// The same, with just the digits that give the value back, for numbers that the user typed or may edit.
std::string displayExactNumber(double value);
/// The significant digits that show a difference of `step` in numbers of this magnitude; 0 if either is 0.
int digitsToResolve(double magnitude, double step);
/// Never rounds a part to 0% or 100%.
std::string displayShare(std::uint64_t part, std::uint64_t whole);
/// `[11008, 4096]`, for shapes and indices.
std::string displayList(std::span<const std::uint64_t> values);
/// `a, b and 3 more`
std::string displayNames(std::span<const std::string> names, std::size_t mostNamed);
/// `a, b and c`
std::string listedWithAnd(std::span<const std::string> items);

} // namespace tl
