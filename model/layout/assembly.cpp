#include "model/layout/assembly.h"

#include "model/tensor/concatenation.h"
#include <algorithm>

namespace tl {
namespace {

bool areApart(const AxisPart& one, const AxisPart& other)
{
    return one.axis == other.axis && one.block == other.block &&
           (one.stop() <= other.start || other.stop() <= one.start);
}

/// Parts that begin with the same step, given without that step.
struct Branch {
    LayoutStep step;
    std::vector<LaidOutPart> parts;
};

/// A part that has no slice is the whole tensor, and makes the others needless.
std::vector<LaidOutPart> withoutNeedless(const std::vector<LaidOutPart>& parts)
{
    const auto whole =
        std::ranges::find_if(parts, [](const LaidOutPart& part) { return !hasStep<SliceStep>(part.steps); });
    return whole == parts.end() ? parts : std::vector{*whole};
}

/// One branch, or several whose steps are slices that lie apart. Parts that fit none of them are dropped.
std::vector<Branch> branchesOf(const Shape& shape, const std::vector<LaidOutPart>& parts)
{
    std::vector<Branch> branches;
    std::vector<std::optional<AxisPart>> places;
    for (const LaidOutPart& part : parts) {
        const std::optional<AxisPart> place = firstPartOf(shape, part.steps);
        std::size_t branch = 0;
        while (branch < branches.size() && (place ? place != places[branch] : part.steps[0] != branches[branch].step))
            ++branch;
        if (branch == branches.size()) {
            if (!std::ranges::all_of(places,
                                     [&](const auto& other) { return place && other && areApart(*place, *other); }))
                continue;
            branches.push_back({part.steps.front()});
            places.push_back(place);
        }
        branches[branch].parts.push_back({{part.steps.begin() + 1, part.steps.end()}, part.values});
    }
    return branches;
}

std::uint64_t countCovered(const Shape& shape, const std::vector<LaidOutPart>& given)
{
    const std::vector<LaidOutPart> parts = withoutNeedless(given);
    if (!hasStep<SliceStep>(parts.front().steps))
        return elementsOf(shape);
    std::uint64_t count = 0;
    for (const Branch& branch : branchesOf(shape, parts))
        count += countCovered(shapeAfter(shape, {branch.step}).value(), branch.parts);
    return count;
}

} // namespace

std::optional<AxisPart> firstPartOf(const Shape& shape, const Steps& steps)
{
    const auto* slice = steps.empty() ? nullptr : std::get_if<SliceStep>(&steps.front());
    return slice != nullptr ? partOf(shape, *slice) : std::nullopt;
}

bool takeDifferentParts(const Shape& shape, const Steps& one, const Steps& other)
{
    const std::optional<AxisPart> first = firstPartOf(shape, one);
    const std::optional<AxisPart> second = firstPartOf(shape, other);
    return first && second && areApart(*first, *second);
}

std::uint64_t coveredElements(const Shape& shape, const std::vector<Steps>& parts)
{
    std::vector<LaidOutPart> described;
    described.reserve(parts.size());
    for (const Steps& steps : parts)
        described.push_back({steps});
    return parts.empty() ? 0 : countCovered(shape, described);
}

Tensor assembled(const Shape& shape, const std::vector<LaidOutPart>& given)
{
    const std::vector<LaidOutPart> parts = withoutNeedless(given);
    if (parts.front().steps.empty())
        return parts.front().values;
    std::vector<PlacedTensor> placed;
    AxisPart place;
    for (const Branch& branch : branchesOf(shape, parts)) {
        Tensor values = assembled(shapeAfter(shape, {branch.step}).value(), branch.parts);
        if (!std::holds_alternative<SliceStep>(branch.step))
            return laidOut(std::move(values), {inverseOf(branch.step, shape)});
        place = firstPartOf(shape, {branch.step}).value();
        placed.push_back({std::move(values), place.start});
    }
    return concatenatedTensor(shape, place.axis, place.block, std::move(placed));
}

} // namespace tl
