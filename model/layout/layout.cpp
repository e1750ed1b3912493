#include "model/layout/layout.h"

#include "model/layout/step_text.h"

namespace tl {

std::optional<Shape> Layout::commonShape(const Shape& shapeA, const Shape& shapeB) const
{
    std::optional<Shape> ofA = shapeAfter(shapeA, a);
    const std::optional<Shape> ofB = shapeAfter(shapeB, b);
    if (!ofA || !ofB || elementsOf(*ofA) != elementsOf(*ofB))
        return std::nullopt;
    const std::optional<Shape> atLast = shapeAfter(*ofA, accepted);
    return atLast && elementsOf(*atLast) == elementsOf(*ofA) ? ofA : std::nullopt;
}

Steps Layout::allStepsOfB(const Shape& shapeB, const Shape& common) const
{
    Steps steps = b;
    const auto takeCommonShape = [&] {
        if (shapeAfter(shapeB, steps) != common)
            steps.emplace_back(ReshapeStep{{common.begin(), common.end()}});
    };
    takeCommonShape();
    steps = followedBy(steps, accepted);
    takeCommonShape();
    return steps;
}

std::string Layout::text() const
{
    const std::string ofA = a.empty() ? "" : "A: " + stepsText(a);
    const std::string ofB = b.empty() ? "" : "B: " + stepsText(b);
    return ofA + (a.empty() || b.empty() ? "" : "; ") + ofB;
}

} // namespace tl
