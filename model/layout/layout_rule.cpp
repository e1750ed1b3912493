#include "model/layout/layout_rule.h"

#include "model/core/text.h"
#include "model/layout/step_text.h"
#include "model/tensor/dtype_spelling.h"
#include <algorithm>
#include <fmt/format.h>

namespace tl {
namespace {

constexpr std::string_view storedClause = "stored as";
constexpr std::string_view orderClause = "by order";
constexpr std::string_view guessClause = "guessed";

/// The trimmed parts between separators, apart from those that stand in braces as part of a name.
std::vector<std::string_view> partsOfRule(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '{') {
            i = std::min(text.find('}', i), text.size());
        } else if (text[i] == separator) {
            parts.push_back(trimmed(text.substr(start, i - start)));
            start = i + 1;
        }
    }
    parts.push_back(trimmed(text.substr(start)));
    return parts;
}

StoredForm parseStoredForm(std::string_view text)
{
    StoredForm form;
    const std::size_t bracket = std::min(text.find('['), text.size());
    if (const std::string_view typed = trimmed(text.substr(0, bracket)); !typed.empty()) {
        const auto known = std::ranges::find(dtypeTable, canonicalDtypeName(typed),
                                             [](const DTypeInfo& dtype) { return asciiLower(dtype.name); });
        form.dtype = known == dtypeTable.end() ? std::nullopt : dtypeNamed(known->name);
        if (!form.dtype)
            throw Error("'" + std::string(typed) + "' is not a dtype");
    }
    if (bracket != text.size())
        form.shape = parseNumberList(text.substr(bracket));
    if (form.shape && std::ranges::any_of(*form.shape, [](std::int64_t size) { return size < -1; }))
        throw Error("a size must be 0 or more, or -1");
    return form;
}

void parseSideOfRule(std::string_view text, std::size_t side, LayoutRule& rule)
{
    const std::vector<std::string_view> clauses = partsOfRule(text, '|');
    (side == 0 ? rule.names.a : rule.names.b) = NamePattern::parse(clauses.front());
    std::string steps;
    for (const std::string_view clause : std::span(clauses).subspan(1)) {
        if (side == 1 && clause.starts_with(storedClause))
            rule.stored = parseStoredForm(clause.substr(storedClause.size()));
        else if (side == 1 && clause == guessClause)
            rule.certainty = Certainty::ByShape;
        else if (side == 1 && clause == orderClause)
            rule.certainty = Certainty::ByOrder;
        else
            (steps += ' ') += clause;
    }
    rule.layout.stepsOf(side) = parseSteps(steps);
}

std::string withSteps(const NamePattern& name, const Steps& steps)
{
    return steps.empty() ? name.text() : name.text() + " | " + stepsText(steps);
}

} // namespace

LayoutRule LayoutRule::parse(std::string_view text)
try {
    const std::vector<std::string_view> sides = partsOfRule(text, '=');
    if (sides.size() != 2)
        throw Error("it must read NAME IN A = NAME IN B, where each name may be followed by | and steps");
    LayoutRule rule;
    parseSideOfRule(sides[0], 0, rule);
    parseSideOfRule(sides[1], 1, rule);
    rule.names.validate();
    return rule;
} catch (const Error& error) {
    throw Error(fmt::format("the layout rule '{}' is not valid: {}", text, error.cause()));
}

std::string LayoutRule::text() const
{
    std::string text = withSteps(names.a, layout.a) + " = " + withSteps(names.b, layout.b);
    if (stored != StoredForm())
        text += fmt::format(" | {}", storedClause);
    if (stored.dtype)
        text += fmt::format(" {}", info(*stored.dtype).name);
    if (stored.shape)
        text += fmt::format(" [{}]", fmt::join(*stored.shape, ", "));
    if (certainty != Certainty::Sure)
        text += fmt::format(" | {}", certainty == Certainty::ByShape ? guessClause : orderClause);
    return text;
}

LayoutRule LayoutRule::swapped() const
{
    return {.names = {names.b, names.a}, .layout = {layout.b, layout.a}, .certainty = certainty};
}

Acceptance Acceptance::parse(std::string_view text)
try {
    const std::vector<std::string_view> sides = partsOfRule(text, '=');
    if (sides.size() != 2 || sides[1].empty())
        throw Error("it must read NAME = STEPS, such as layers.{*}.q_proj = scale(8)");
    Acceptance acceptance{NamePattern::parse(sides[0]), parseSteps(sides[1])};
    if (acceptance.steps.empty() || hasStep<SliceStep>(acceptance.steps) || hasStep<ReshapeStep>(acceptance.steps))
        throw Error("its steps must keep the shape; slices and reshapes belong in a layout rule");
    return acceptance;
} catch (const Error& error) {
    throw Error(fmt::format("the accepted convention '{}' is not valid: {}", text, error.cause()));
}

std::string Acceptance::text() const
{
    return name.text() + " = " + stepsText(steps);
}

Acceptance Acceptance::swapped() const
{
    Acceptance inverse{name};
    for (auto step = steps.rbegin(); step != steps.rend(); ++step)
        inverse.steps.push_back(inverseOf(*step, {}));
    return inverse;
}

} // namespace tl
