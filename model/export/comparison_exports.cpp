#include "model/export/comparison_exports.h"

#include "model/compare/paired_values.h"
#include "model/core/display.h"
#include "model/tensor/computed_source.h"

namespace tl {
namespace {

ExportPlan emptyPlanFor(const Comparison& comparison)
{
    ExportPlan plan{.inputFiles = comparison.inputFiles()};
    plan.setMetadata("tensorloupe.version", "1");
    return plan;
}

void addAs(const std::string& name, Tensor tensor, ExportPlan& plan)
{
    tensor.name = name;
    plan.tensors.push_back({tensor, tensor});
}

} // namespace

ExportPlan planReproduction(const Comparison& comparison, std::size_t position)
{
    constexpr std::size_t pairsBefore = 3;
    ExportPlan plan = emptyPlanFor(comparison);
    for (std::size_t i = position - std::min(position, pairsBefore); i <= position; ++i) {
        const TensorPair& pair = comparison.pairs.at(i);
        if (pair.error)
            continue;
        // The shapes alone would not show such a layout again.
        const bool isLaidOut = pair.metrics && (pair.isLaidOutByPairing || !pair.layout.accepted.empty());
        const AlignedPair sides = isLaidOut ? laidOutSides(pair) : AlignedPair{*pair.a, *pair.b};
        addAs("a." + pair.name(), sides.a, plan);
        addAs("b." + pair.name(), sides.b, plan);
    }
    if (plan.tensors.empty())
        throw Error("the pair has no data to export");
    plan.recordOrder();
    plan.recordFollowing();
    plan.setMetadata(precisionKey, std::string(nameOf(comparison.precision)));
    return plan;
}

bool hasDifferenceTensor(const TensorPair& pair)
{
    return pair.metrics && !pair.metrics->identical();
}

ExportPlan planDifferences(const Comparison& comparison)
{
    ExportPlan plan = emptyPlanFor(comparison);
    std::vector<std::string> leftOut;
    for (const TensorPair& pair : comparison.pairs) {
        if (!pair.metrics)
            leftOut.push_back(pair.name());
        if (!hasDifferenceTensor(pair))
            continue;
        const Tensor difference = differenceTensor(alignedSides(comparison, pair), DifferenceKind::Signed);
        const auto fitsF32 = [](DType dtype) { return isNarrow(dtype) || dtype == DType::F32; };
        addAs(pair.name(),
              fitsF32(pair.a->dtype) && fitsF32(pair.b->dtype) ? castTensor(difference, DType::F32) : difference, plan);
    }
    if (plan.tensors.empty())
        throw Error("no pair with matching shapes differs, so there is nothing to export");
    if (!leftOut.empty())
        plan.warnings.push_back("no difference is written for pairs whose shapes differ or that have no values: " +
                                displayNames(leftOut, 5));
    plan.recordOrder();
    return plan;
}

} // namespace tl
