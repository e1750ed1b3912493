#include "model/layout/step_text.h"

#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace tl {
namespace {

using Arguments = std::vector<std::string_view>;

template <class Number>
Number numberOfStep(std::string_view text)
{
    // Sums of two such numbers cannot overflow.
    constexpr double largest = 0x1p60;
    Number number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end() || !(std::abs(static_cast<double>(number)) < largest))
        throw Error(fmt::format("'{}' is not a {}number", text, std::is_integral_v<Number> ? "whole " : ""));
    return number;
}

std::int64_t integerAt(const Arguments& arguments, std::size_t position, std::int64_t otherwise = 0)
{
    return position < arguments.size() && !arguments[position].empty() ? numberOfStep<std::int64_t>(arguments[position])
                                                                       : otherwise;
}

SliceStep parseSliceStep(const Arguments& arguments)
{
    const Arguments range = trimmedParts(arguments[1], ':');
    if (range.size() != 2)
        throw Error::mismatch("slice", "START:STOP", "'" + std::string(arguments[1]) + "'");
    return {numberOfStep<std::int64_t>(arguments[0]), integerAt(range, 0),
            range[1].empty() ? std::nullopt : std::optional(integerAt(range, 1)), integerAt(arguments, 2)};
}

/// `1/8` is taken too, since a scale is often known as a divisor.
ScaleStep parseScaleStep(std::string_view text)
{
    const std::size_t slash = text.find('/');
    double factor = numberOfStep<double>(trimmed(text.substr(0, slash)));
    if (slash != std::string_view::npos)
        factor /= numberOfStep<double>(trimmed(text.substr(slash + 1)));
    if (!isUsableScale(factor))
        throw Error("the size of a scale must lie between 1e-18 and 1e18");
    return {factor};
}

PermuteStep parsePermuteStep(std::string_view text)
{
    const std::vector<std::int64_t> axes = parseNumberList(text);
    PermuteStep step;
    for (const std::int64_t axis : axes)
        step.order.push_back(axis < 0 ? axis + std::ssize(axes) : axis);
    if (!std::ranges::is_permutation(step.order, axesInOrder(axes.size())))
        throw Error("permute must name each axis once");
    return step;
}

LayoutStep parseStep(const std::string& name, std::string_view inside)
{
    const Arguments arguments = inside.empty() ? Arguments() : trimmedParts(inside, ',');
    const auto require = [&](bool holds, const char* usage) {
        if (!holds || std::ranges::any_of(arguments, &std::string_view::empty))
            throw Error::mismatch(name, name + usage, fmt::format("{}({})", name, inside));
    };
    const std::size_t count = arguments.size();
    if (name == "slice") {
        require(count == 2 || count == 3, "(AXIS, START:STOP[, BLOCK])");
        return parseSliceStep(arguments);
    }
    if (name == "reshape" || name == "view")
        return ReshapeStep{parseNumberList(inside)};
    if (name == "permute")
        return parsePermuteStep(inside);
    if (name == "transpose" || name == "t") {
        require(count == 0 || count == 2, "[(AXIS, AXIS)]");
        return TransposeStep{integerAt(arguments, 0, -2), integerAt(arguments, 1, -1)};
    }
    if (name == "interleave" || name == "deinterleave") {
        require(count == 2 || count == 3, "(AXIS, BLOCK[, WAYS])");
        return InterleaveStep{integerAt(arguments, 0), integerAt(arguments, 1), integerAt(arguments, 2, 2),
                              name == "deinterleave"};
    }
    if (name == "reverse" || name == "flip") {
        require(count == 1, "(AXIS)");
        return ReverseStep{integerAt(arguments, 0)};
    }
    if (name == "scale") {
        require(count == 1, "(FACTOR)");
        return parseScaleStep(arguments[0]);
    }
    if (name == "offset") {
        require(count == 1, "(AMOUNT)");
        return OffsetStep{numberOfStep<double>(arguments[0])};
    }
    throw Error::mismatch("step",
                          "slice, reshape, permute, transpose, interleave, deinterleave, reverse, scale or offset",
                          "'" + name + "'");
}

std::string textOfStep(const SliceStep& step)
{
    return fmt::format("slice({}, {}:{}{})", step.axis, step.start, step.stop ? std::to_string(*step.stop) : "",
                       step.block == 0 ? "" : ", " + std::to_string(step.block));
}

std::string textOfStep(const ReshapeStep& step)
{
    return fmt::format("reshape({})", fmt::join(step.sizes, ", "));
}

std::string textOfStep(const PermuteStep& step)
{
    return fmt::format("permute({})", fmt::join(step.order, ", "));
}

std::string textOfStep(const TransposeStep& step)
{
    return step == TransposeStep() ? "transpose" : fmt::format("transpose({}, {})", step.first, step.second);
}

std::string textOfStep(const InterleaveStep& step)
{
    return fmt::format("{}interleave({}, {}{})", step.isUndone ? "de" : "", step.axis, step.block,
                       step.ways == 2 ? "" : ", " + std::to_string(step.ways));
}

std::string textOfStep(const ReverseStep& step)
{
    return fmt::format("reverse({})", step.axis);
}

std::string textOfStep(const ScaleStep& step)
{
    return "scale(" + displayExactNumber(step.factor) + ")";
}

std::string textOfStep(const OffsetStep& step)
{
    return "offset(" + displayExactNumber(step.amount) + ")";
}

} // namespace

std::vector<std::int64_t> parseNumberList(std::string_view text)
{
    text = trimmed(text);
    if (text.starts_with('[') && text.ends_with(']'))
        text = trimmed(text.substr(1, text.size() - 2));
    std::vector<std::int64_t> numbers;
    for (const std::string_view part : text.empty() ? Arguments() : trimmedParts(text, ','))
        numbers.push_back(numberOfStep<std::int64_t>(part));
    if (numbers.size() > limits::rank)
        limits::refuse("axes (rank)", limits::rank);
    return numbers;
}

Steps parseSteps(std::string_view text)
{
    Steps steps;
    while (true) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r.,"), text.size()));
        if (text.empty())
            return steps;
        if (steps.size() == mostLayoutSteps)
            limits::refuse("steps of a layout", mostLayoutSteps);
        const std::string name = asciiLower(text.substr(0, text.find_first_of(" \t\r.,(")));
        text = trimmed(text.substr(name.size()));
        std::string_view inside;
        if (text.starts_with('(')) {
            const std::size_t close = text.find(')');
            if (close == std::string_view::npos)
                throw Error("a ')' is missing after '" + name + "'");
            inside = trimmed(text.substr(1, close - 1));
            text.remove_prefix(close + 1);
        }
        steps.push_back(parseStep(name, inside));
    }
}

std::string stepsText(const Steps& steps)
{
    std::string text;
    for (const LayoutStep& step : steps)
        text += (text.empty() ? "" : " ") + std::visit([](const auto& each) { return textOfStep(each); }, step);
    return text;
}

} // namespace tl
