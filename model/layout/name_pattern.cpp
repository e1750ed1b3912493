#include "model/layout/name_pattern.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"
#include <algorithm>
#include <charconv>
#include <fmt/core.h>
#include <set>

namespace tl {
namespace {

/// These mean something in a rule, or would be trimmed off it.
bool needsBraces(char c)
{
    return std::string_view("{=|# \t\r\n").find(c) != std::string_view::npos;
}

bool isAsciiLetter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// `n`, `n+1`, `n:03` or `*`.
NumberSlot parseSlot(std::string_view text)
{
    const Error invalid = Error::mismatch("placeholder", "{n}, {n+1}, {n:03} or {*}", "'{" + std::string(text) + "}'");
    if (text == NumberSlot::anyNumber)
        return {std::string(text)};
    NumberSlot slot{{text.begin(), std::ranges::find_if_not(text, isAsciiLetter)}};
    text.remove_prefix(slot.placeholder.size());
    const auto takeNumberAfter = [&](char sign) {
        std::uint16_t number = 0;
        if (!text.starts_with(sign))
            return 0;
        const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), number);
        if (error != std::errc())
            throw Error(invalid);
        text.remove_prefix(end - text.begin());
        return static_cast<int>(number);
    };
    slot.number.value = takeNumberAfter('+');
    slot.number.value -= takeNumberAfter('-');
    slot.number.paddedWidth = takeNumberAfter(':');
    if (constexpr int widest = 15; slot.isFixed() || !text.empty() || slot.number.paddedWidth > widest)
        throw Error(invalid);
    return slot;
}

std::string textOfSlot(const NumberSlot& slot)
{
    if (slot.isFixed())
        return slot.number.text();
    const auto& [offset, width] = slot.number;
    return "{" + slot.placeholder + (offset == 0 ? "" : fmt::format("{:+}", offset)) +
           (width == 0 ? "" : fmt::format(":0{}", width)) + "}";
}

bool matchSlot(const NumberSlot& slot, const NameNumber& number, NamePattern::Values& values)
{
    if (slot.isFixed())
        return slot.number == number;
    if (slot.placeholder == NumberSlot::anyNumber)
        return true;
    const std::int64_t value = number.value - slot.number.value;
    return values.try_emplace(slot.placeholder, value).first->second == value;
}

std::set<std::string> placeholdersOf(const NamePattern& pattern)
{
    std::set<std::string> words{pattern.call.value_or(NumberSlot()).placeholder};
    for (const NumberSlot& slot : pattern.numberSlots)
        words.insert(slot.placeholder);
    words.erase("");
    words.erase(std::string(NumberSlot::anyNumber));
    return words;
}

/// One of the two with its call spelled out.
NamePattern withCall(NamePattern pattern, const PartnerPatterns& both)
{
    if (!pattern.call)
        pattern.call = both.a.call || both.b.call ? NumberSlot{.number = {1}} : NumberSlot{"#"};
    return pattern;
}

std::map<NamePattern::Values, NameIndex::Positions> matchesOf(const NamePattern& pattern, const NameIndex& names)
{
    std::map<NamePattern::Values, NameIndex::Positions> matches;
    for (const std::size_t position : pattern.candidatesIn(names)) {
        if (const auto values = pattern.match(names[position]))
            matches[*values].push_back(position);
    }
    return matches;
}

/// Takes the `#` and the number that a text starts with, if they mark a call.
std::optional<NumberSlot> takeCall(std::string_view& text)
{
    const std::string_view mark = text.substr(1, text.find('.') - 1);
    std::optional<NumberSlot> call;
    if (mark.starts_with('{') && mark.find('}') == mark.size() - 1) {
        call = parseSlot(mark.substr(1, mark.size() - 2));
    } else if (const NumberedName number = NumberedName::of(mark); number.skeleton == "0" && !mark.starts_with('0')) {
        call = {.number = number.numbers.at(0)};
    }
    text.remove_prefix(call ? mark.size() + 1 : 0);
    return call;
}

} // namespace

NamePattern NamePattern::parse(std::string_view text)
{
    NamePattern pattern;
    while (!text.empty()) {
        if (text.starts_with('#') && !pattern.call) {
            pattern.call = takeCall(text);
            if (pattern.call)
                continue;
        }
        if (!text.starts_with('{')) {
            const std::size_t length = text.starts_with('#') ? 1 : std::min(text.find_first_of("{#"), text.size());
            const NumberedName fixed = NumberedName::of(text.substr(0, length));
            pattern.skeleton += fixed.skeleton;
            for (const NameNumber& number : fixed.numbers)
                pattern.numberSlots.push_back({.number = number});
            text.remove_prefix(length);
            continue;
        }
        const std::size_t close = text.find('}');
        if (close == std::string_view::npos)
            throw Error("a '}' is missing; for a '{' in a name, write {{}");
        const std::string_view inside = text.substr(1, close - 1);
        if (inside.size() == 1 && needsBraces(inside[0])) {
            pattern.skeleton += inside;
        } else {
            pattern.skeleton += '0';
            pattern.numberSlots.push_back(parseSlot(inside));
        }
        text.remove_prefix(close + 1);
    }
    return pattern;
}

NamePattern NamePattern::exactly(const NumberedName& name)
{
    NamePattern pattern{.skeleton = name.skeleton, .call = NumberSlot{.number = {name.call}}};
    for (const NameNumber& number : name.numbers)
        pattern.numberSlots.push_back({.number = number});
    return pattern;
}

NamePattern NamePattern::forAllLayersOf(std::string_view name)
{
    const NumberedName parts = NumberedName::of(name);
    NamePattern pattern{parts.skeleton};
    std::size_t wordStart = 0;
    for (const NameNumber& number : parts.numbers) {
        const std::size_t place = parts.skeleton.find('0', wordStart);
        const std::string word = asciiLower(parts.skeleton.substr(wordStart, place - wordStart));
        const std::string_view lastWord = std::string_view(word).substr(word.rfind('.', word.size() - 2) + 1);
        // Other numbers tell modules apart, as those of `fc1` and `norm_2` do.
        const bool countsLayers =
            pattern.numberSlots.empty() ||
            (mentions(lastWord, {"layer", "block", "stage", "expert"}) && !mentions(lastWord, {"norm"}));
        pattern.numberSlots.push_back(countsLayers ? NumberSlot{std::string(NumberSlot::anyNumber)}
                                                   : NumberSlot{.number = number});
        wordStart = place + 1;
    }
    return pattern;
}

std::string NamePattern::text() const
{
    std::string text;
    auto slot = numberSlots.begin();
    for (const char c : skeleton) {
        if (c == '0')
            text += textOfSlot(*slot++);
        else
            text += needsBraces(c) ? std::string{'{', c, '}'} : std::string(1, c);
    }
    return call ? text + '#' + textOfSlot(*call) : text;
}

std::optional<NamePattern::Values> NamePattern::match(const NumberedName& name) const
{
    Values values;
    if (name.skeleton != skeleton || (call && !matchSlot(*call, {name.call}, values)))
        return std::nullopt;
    for (std::size_t i = 0; i < numberSlots.size(); ++i) {
        if (!matchSlot(numberSlots[i], name.numbers[i], values))
            return std::nullopt;
    }
    return values;
}

const NameIndex::Positions& NamePattern::candidatesIn(const NameIndex& names) const
{
    if (!std::ranges::all_of(numberSlots, &NumberSlot::isFixed))
        return names.withSkeleton(skeleton);
    NumberedName fixed{skeleton};
    for (const NumberSlot& slot : numberSlots)
        fixed.numbers.push_back(slot.number);
    return names.withStem(fixed.stem());
}

void PartnerPatterns::validate() const
{
    if (placeholdersOf(a) != placeholdersOf(b))
        throw Error("both names need the same placeholders; {*} stands for a number that the other name lacks");
}

PartnerPatterns::Partners PartnerPatterns::partnersIn(const NameIndex& namesA, const NameIndex& namesB) const
{
    const auto inB = matchesOf(withCall(b, *this), namesB);
    Partners partners;
    for (const auto& [values, positions] : matchesOf(withCall(a, *this), namesA)) {
        const auto others = inB.find(values);
        if (others == inB.end() || others->second.size() != positions.size())
            continue;
        for (std::size_t i = 0; i < positions.size(); ++i)
            partners.emplace_back(positions[i], others->second[i]);
    }
    std::ranges::sort(partners);
    return partners;
}

bool PartnerPatterns::namesInB(const NumberedName& name) const
{
    return withCall(b, *this).match(name).has_value();
}

std::optional<std::string> PartnerPatterns::partnerOf(const NumberedName& name) const
{
    const std::optional<NamePattern::Values> values = withCall(a, *this).match(name);
    if (!values)
        return std::nullopt;
    const auto fill = [&](const NumberSlot& slot) {
        if (slot.placeholder == NumberSlot::anyNumber)
            throw Error("{*} does not say which number the name has");
        NameNumber number = slot.number;
        number.value += slot.isFixed() ? 0 : values->at(slot.placeholder);
        return number;
    };
    NumberedName partner{.skeleton = b.skeleton,
                         .call = fill(withCall(b, *this).call.value()).value,
                         .partsAfterCall = name.partsAfterCall};
    std::ranges::transform(b.numberSlots, std::back_inserter(partner.numbers), fill);
    if (partner.call < 1 || std::ranges::any_of(partner.numbers, [](NameNumber number) { return number.value < 0; }))
        return std::nullopt;
    return partner.text();
}

} // namespace tl
