#include "model/core/display.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tl {
namespace {

using Units = std::array<std::string_view, 6>;

int decimalsForThreeDigits(double value)
{
    if (value < 9.995)
        return 2;
    return value < 99.95 ? 1 : 0;
}

std::string withUnit(std::uint64_t value, double step, const Units& units)
{
    double scaled = static_cast<double>(value) / step;
    std::size_t unit = 0;
    for (; scaled >= 999.5 && unit + 1 < units.size(); ++unit)
        scaled /= step;
    return fmt::format("{:.{}f} {}", scaled, decimalsForThreeDigits(scaled), units[unit]);
}

/// Turns `1e+06` into `1e6`, and `1e-05` into `1e-5`.
std::string withShortExponent(const std::string& number)
{
    const std::size_t mark = number.find('e');
    if (mark == std::string::npos)
        return number;
    return number.substr(0, mark + 1) + std::to_string(std::stoi(number.substr(mark + 1)));
}

} // namespace

std::string groupDigits(std::uint64_t value)
{
    std::string digits = std::to_string(value);
    for (std::size_t end = digits.size(); end > 3; end -= 3)
        digits.insert(end - 3, ",");
    return digits;
}

std::string counted(std::uint64_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", groupDigits(count), noun, count == 1 ? "" : "s");
}

std::string shortCount(std::uint64_t value)
{
    return value < 10'000 ? groupDigits(value) : withUnit(value, 1000, {"K", "M", "B", "T", "P", "E"});
}

std::string displayBytes(std::uint64_t bytes)
{
    return bytes < 1024 ? fmt::format("{} B", bytes)
                        : withUnit(bytes, 1024, {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
}

std::string displayNumber(double value, int digits)
{
    const std::string text = fmt::format("{:.{}g}", value + 0.0, digits); // Adding zero turns -0 into 0.
    // The true digits of 1234 take no more room than the zeros of 1200, which would pass for digits.
    if (text.find("e+") != std::string::npos && std::abs(value) < 999'999.5)
        return fmt::format("{:.0f}", value);
    return withShortExponent(text);
}

std::string displayExactNumber(double value)
{
    return withShortExponent(fmt::format("{}", value));
}

int digitsToResolve(double magnitude, double step)
{
    const double digits = std::floor(std::log10(magnitude)) - std::floor(std::log10(step)) + 1;
    return std::isfinite(digits) ? static_cast<int>(std::clamp(digits, 1.0, 17.0)) : 0;
}

std::string displayShare(std::uint64_t part, std::uint64_t whole)
{
    if (part == 0)
        return "0%";
    const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
    if (percent < 0.01)
        return "<0.01%";
    return part != whole && percent > 99.9 ? ">99.9%" : displayNumber(percent, 3) + '%';
}

std::string displayList(std::span<const std::uint64_t> values)
{
    std::string text = "[";
    for (const std::uint64_t value : values)
        text += (text.size() > 1 ? ", " : "") + std::to_string(value);
    return text + "]";
}

std::string displayNames(std::span<const std::string> names, std::size_t mostNamed)
{
    std::string text;
    for (const std::string& name : names.first(std::min(names.size(), mostNamed)))
        text += (text.empty() ? "" : ", ") + name;
    if (names.size() > mostNamed)
        text += " and " + groupDigits(names.size() - mostNamed) + " more";
    return text;
}

std::string listedWithAnd(std::span<const std::string> items)
{
    if (items.size() < 2)
        return items.empty() ? "" : items.front();
    return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

} // namespace tl
