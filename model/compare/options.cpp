#include "model/compare/options.h"

#include "model/core/display.h"
#include "model/core/error.h"
#include "model/tensor/dtype_spelling.h"
#include <algorithm>
#include <charconv>
#include <cmath>

namespace tl {
namespace {

template <class Enum>
std::optional<Enum> enumNamed(const std::array<std::string_view, 4>& names, std::string_view name)
{
    const auto position = std::ranges::find(names, name) - names.begin();
    return position == std::ssize(names) ? std::nullopt : std::optional(static_cast<Enum>(position));
}

} // namespace

std::string_view nameOf(Rule rule)
{
    return ruleNames[static_cast<std::size_t>(rule)];
}

std::string_view nameOf(Precision precision)
{
    return precisionNames[static_cast<std::size_t>(precision)];
}

std::optional<Rule> ruleNamed(std::string_view name)
{
    return enumNamed<Rule>(ruleNames, name);
}

std::optional<Precision> precisionNamed(std::string_view name)
{
    return enumNamed<Precision>(precisionNames, canonicalDtypeName(name));
}

ErrorLimit ErrorLimit::parse(std::string_view text)
{
    const std::size_t split = text.rfind('=');
    ErrorLimit limit{std::string(text.substr(0, split))};
    const auto [end, error] = std::from_chars(text.begin() + (split + 1), text.end(), limit.relL2);
    if (split == std::string_view::npos || error != std::errc() || end != text.end() || !std::isfinite(limit.relL2) ||
        limit.relL2 < 0)
        throw Error::mismatch("limit", "GLOB=NUMBER, such as *.softmax=0.05", "'" + std::string(text) + "'");
    return limit;
}

std::string ErrorLimit::text() const
{
    return pattern + '=' + displayExactNumber(relL2);
}

void CompareOptions::validate() const
{
    const auto requireNumber = [](const std::string& subject, double value) {
        if (!std::isfinite(value) || value < 0)
            throw Error::mismatch(subject, "a number, 0 or more", displayExactNumber(value));
    };
    requireNumber("atol", atol.value_or(0));
    requireNumber("rtol", rtol.value_or(0));
    for (const ErrorLimit& limit : limits)
        requireNumber("the limit of " + limit.pattern, limit.relL2);
    if (minPaired && !(*minPaired >= 0 && *minPaired <= 1))
        throw Error::mismatch("the least share to pair", "a number from 0 to 1", displayExactNumber(*minPaired));
}

void CompareOptions::overrideWith(const CompareOptions& later)
{
    const auto take = [&]<class T>(T CompareOptions::* field) {
        this->*field = later.*field != T() ? later.*field : this->*field;
    };
    const auto append = [](auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); };
    take(&CompareOptions::rule);
    take(&CompareOptions::precision);
    take(&CompareOptions::atol);
    take(&CompareOptions::rtol);
    take(&CompareOptions::mask);
    take(&CompareOptions::rootA);
    take(&CompareOptions::rootB);
    take(&CompareOptions::matchValues);
    take(&CompareOptions::minPaired);
    take(&CompareOptions::sameShapes);
    take(&CompareOptions::allowsMissing);
    append(limits, later.limits);
    append(selection.include, later.selection.include);
    append(selection.exclude, later.selection.exclude);
    append(manualPairs, later.manualPairs);
    append(renames, later.renames);
    append(accepted, later.accepted);
    // Of two layout rules for the same tensors, the first holds.
    layouts.insert(layouts.begin(), later.layouts.begin(), later.layouts.end());
}

void CompareOptions::swapSides()
{
    std::swap(rootA, rootB);
    for (auto& [a, b] : manualPairs)
        std::swap(a, b);
    for (LayoutRule& layout : layouts)
        layout = layout.swapped();
    std::ranges::reverse(accepted);
    for (Acceptance& acceptance : accepted)
        acceptance = acceptance.swapped();
    std::swap(onlyInA, onlyInB);
}

} // namespace tl
