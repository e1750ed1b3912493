#include "model/compare/alignment.h"

#include "model/tensor/rearrange.h"
#include <algorithm>
#include <array>
#include <numeric>

namespace tl {
namespace {

using AxisOrder = std::vector<std::size_t>;

constexpr std::size_t mostAlignments = 24;

void extendOrders(const Shape& a, const Shape& b, AxisOrder& order, std::vector<AxisOrder>& found)
{
    if (order.size() == a.size())
        return found.push_back(order);
    for (std::size_t axis = 0; axis < b.size() && found.size() < mostAlignments; ++axis) {
        if (b[axis] != a[order.size()] || std::ranges::count(order, axis) != 0)
            continue;
        order.push_back(axis);
        extendOrders(a, b, order, found);
        order.pop_back();
    }
}

/// Puts the axes that are longer than 1 in an order, and leaves the others where they are.
LayoutStep stepOrderingLongAxes(const Shape& shape, const AxisOrder& order)
{
    if (shape.size() == 2)
        return TransposeStep();
    AxisOrder longAxes = axesInOrder(shape.size());
    std::erase_if(longAxes, [&](std::size_t axis) { return shape[axis] == 1; });
    PermuteStep step{axesInOrder(shape.size())};
    for (std::size_t i = 0; i < order.size(); ++i)
        step.order[longAxes[i]] = longAxes[order[i]];
    return step;
}

/// Whether the axes of one shape are merged neighbours of the other's.
bool regroups(Shape one, Shape other)
{
    for (Shape* shape : {&one, &other})
        std::partial_sum(shape->begin(), shape->end(), shape->begin(), std::multiplies<>());
    return std::ranges::includes(one, other) || std::ranges::includes(other, one);
}

/// For shapes whose axes are both permuted and regrouped, as [batch, heads, tokens, size] and [batch, tokens, width].
std::vector<Steps> permutedRegroupings(const Shape& a, const Shape& b, bool mustRegroup)
{
    constexpr std::size_t mostAxes = 5;
    std::vector<Steps> found;
    for (const bool permutesB : {true, false}) {
        const Shape axes = withoutUnitAxes(permutesB ? b : a);
        PermuteStep step{axesInOrder(axes.size())};
        while (axes.size() <= mostAxes && std::ranges::next_permutation(step.order).found) {
            const Shape permuted = shapeAfter(axes, {step}).value();
            if (mustRegroup && !regroups(permuted, withoutUnitAxes(permutesB ? a : b)))
                continue;
            if (permutesB)
                found.push_back({stepOrderingLongAxes(b, step.order)});
            else
                found.push_back({ReshapeStep{{permuted.begin(), permuted.end()}}, inverseOf(step, axes)});
        }
    }
    return found;
}

/// One side's shape as it is set against the other's, axis by axis.
struct Outline {
    Shape shape;
    /// What makes the tensor's own axes those of `shape`. Added axes of size 1 need nothing.
    Steps steps;
};

/// The ways to give a shape as many axes as a higher one has.
std::vector<Outline> raisedTo(const Shape& low, const Shape& high)
{
    std::vector<Outline> outlines;
    const std::size_t missing = high.size() - low.size();
    if (missing == 1 && !low.empty() && high[0] > 1 && low[0] % high[0] == 0 && low[0] != high[0]) {
        ReshapeStep unflatten{{static_cast<std::int64_t>(high[0]), -1}};
        unflatten.sizes.insert(unflatten.sizes.end(), low.begin() + 1, low.end());
        outlines.push_back({shapeAfter(low, {unflatten}).value(), {unflatten}});
    }
    for (std::size_t place = 0; place <= (missing == 1 ? low.size() : 0); ++place) {
        Shape shape = low;
        shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(place), missing, 1);
        outlines.push_back({shape});
    }
    return outlines;
}

std::vector<Layout> cutsBetween(const std::array<Outline, 2>& sides)
{
    constexpr std::size_t mostLayouts = 4;
    std::vector<Layout> layouts{{}};
    const std::size_t rank = sides[0].shape.size();
    for (std::size_t axis = 0; axis < rank && layouts.size() <= mostLayouts; ++axis) {
        if (sides[0].shape[axis] == sides[1].shape[axis])
            continue;
        const std::size_t longer = sides[0].shape[axis] > sides[1].shape[axis] ? 0 : 1;
        const auto length = static_cast<std::int64_t>(sides[1 - longer].shape[axis]);
        const std::int64_t fromEnd = static_cast<std::int64_t>(axis) - static_cast<std::int64_t>(rank);
        for (const Layout& layout : std::exchange(layouts, {})) {
            for (const SliceStep& cut : {SliceStep{fromEnd, 0, length}, SliceStep{fromEnd, -length}})
                layouts.emplace_back(layout).stepsOf(longer).emplace_back(cut);
        }
    }
    if (layouts.size() > mostLayouts)
        return {};
    for (Layout& layout : layouts) {
        for (const std::size_t side : {0, 1}) {
            Steps& cuts = layout.stepsOf(side);
            const bool cutsOnlyLastAxis = cuts.empty() || std::get<SliceStep>(cuts.front()).axis == -1;
            if (!cutsOnlyLastAxis || !hasStep<ReshapeStep>(sides[side].steps))
                cuts = followedBy(sides[side].steps, cuts);
        }
    }
    return layouts;
}

} // namespace

std::vector<Steps> waysToAlign(const Shape& a, const Shape& b)
{
    const Shape target = withoutUnitAxes(a);
    const Shape source = withoutUnitAxes(b);
    if (target == source)
        return {Steps()};
    std::vector<Steps> ways;
    if (std::ranges::is_permutation(target, source)) {
        AxisOrder start;
        std::vector<AxisOrder> orders;
        extendOrders(target, source, start, orders);
        for (const AxisOrder& order : orders)
            ways.push_back({stepOrderingLongAxes(b, order)});
        return ways;
    }
    if (elementsOf(a) != elementsOf(b) || elementsOf(a) == 0)
        return {};
    if (regroups(target, source))
        return {Steps()};
    ways = permutedRegroupings(a, b, true);
    if (ways.empty())
        ways = permutedRegroupings(a, b, false);
    ways.insert(ways.begin(), Steps());
    ways.resize(std::min(ways.size(), mostAlignments));
    return ways;
}

bool alignsPlainly(const Shape& a, const Shape& b)
{
    const Shape target = withoutUnitAxes(a);
    const Shape source = withoutUnitAxes(b);
    return std::ranges::is_permutation(target, source) ||
           (elementsOf(a) == elementsOf(b) && elementsOf(a) != 0 && regroups(target, source));
}

std::vector<Layout> commonParts(const Shape& a, const Shape& b)
{
    if (elementsOf(a) == elementsOf(b) || elementsOf(a) == 0 || elementsOf(b) == 0 || a.empty() || b.empty())
        return {};
    std::vector<std::array<Outline, 2>> outlines;
    for (const Outline& raised : a.size() < b.size() ? raisedTo(a, b) : raisedTo(b, a))
        outlines.push_back(a.size() < b.size() ? std::array{raised, Outline{b}} : std::array{Outline{a}, raised});
    if (a.size() == 2 && b.size() == 2 && (a[0] == b[1] || a[1] == b[0]))
        outlines.push_back({Outline{a}, Outline{{b[1], b[0]}, {TransposeStep()}}});

    std::vector<Layout> layouts;
    for (const std::array<Outline, 2>& sides : outlines) {
        for (const Layout& layout : cutsBetween(sides)) {
            if (layout.commonShape(a, b) && std::ranges::count(layouts, layout) == 0)
                layouts.push_back(layout);
        }
    }
    // Where a small part agrees, a larger one that holds it may agree too.
    std::ranges::stable_sort(layouts, std::greater<>(),
                             [&](const Layout& layout) { return elementsOf(layout.commonShape(a, b).value()); });
    layouts.resize(std::min(layouts.size(), mostAlignments));
    return layouts;
}

bool isSquareMatrix(const Shape& shape)
{
    return shape.size() == 2 && shape[0] == shape[1] && shape[0] > 1;
}

} // namespace tl
