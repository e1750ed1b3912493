#include "model/layout/numbered_names.h"

#include <algorithm>
#include <charconv>
#include <fmt/core.h>

namespace tl {
namespace {

/// Takes the number that a text starts with. A longer run of digits counts as several numbers.
NameNumber takeNameNumber(std::string_view& text)
{
    constexpr std::size_t mostDigits = 15;
    const std::size_t length = std::min({text.find_first_not_of("0123456789"), text.size(), mostDigits});
    NameNumber number{.paddedWidth = length > 1 && text.front() == '0' ? static_cast<int>(length) : 0};
    std::from_chars(text.begin(), text.begin() + length, number.value);
    text.remove_prefix(length);
    return number;
}

const NameIndex::Positions& positionsUnder(const std::unordered_map<std::string, NameIndex::Positions>& map,
                                           const std::string& key)
{
    static const NameIndex::Positions none;
    const auto found = map.find(key);
    return found == map.end() ? none : found->second;
}

} // namespace

std::string NameNumber::text() const
{
    return fmt::format("{:0{}}", value, std::max(paddedWidth, 1));
}

NumberedName NumberedName::of(std::string_view name)
{
    NumberedName parts;
    while (!name.empty()) {
        if (name.front() < '0' || name.front() > '9') {
            parts.skeleton += name.front();
            name.remove_prefix(1);
            continue;
        }
        const NameNumber number = takeNameNumber(name);
        const bool marksCall = parts.skeleton.ends_with('#') && parts.call == 1 && number.value >= 2 &&
                               number.paddedWidth == 0 && (name.empty() || name.front() == '.');
        if (marksCall) {
            parts.skeleton.pop_back();
            parts.call = number.value;
            parts.partsAfterCall = std::ranges::count(name, '.');
        } else {
            parts.skeleton += '0';
            parts.numbers.push_back(number);
        }
    }
    return parts;
}

std::string NumberedName::stem() const
{
    std::string name;
    auto number = numbers.begin();
    for (const char c : skeleton)
        name += c == '0' ? (number++)->text() : std::string(1, c);
    return name;
}

std::string NumberedName::text() const
{
    std::string name = stem();
    if (call == 1)
        return name;
    std::size_t place = name.size();
    for (std::size_t part = 0; part < partsAfterCall && place != 0 && place != std::string::npos; ++part)
        place = name.rfind('.', place - 1);
    return name.insert(std::min(place, name.size()), "#" + std::to_string(call));
}

NameIndex::NameIndex(const std::vector<std::string_view>& names)
{
    m_names.reserve(names.size());
    for (const std::string_view text : names) {
        const NumberedName& name = m_names.emplace_back(NumberedName::of(text));
        m_bySkeleton[name.skeleton].push_back(m_names.size() - 1);
        m_byStem[name.stem()].push_back(m_names.size() - 1);
        m_hasRepeatedCalls |= name.call != 1;
    }
}

const NameIndex::Positions& NameIndex::withSkeleton(const std::string& skeleton) const
{
    return positionsUnder(m_bySkeleton, skeleton);
}

const NameIndex::Positions& NameIndex::withStem(const std::string& stem) const
{
    return positionsUnder(m_byStem, stem);
}

} // namespace tl
