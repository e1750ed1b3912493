#pragma once

#include "model/compare/comparison.h"
#include "model/export/export_plan.h"

namespace tl {

/// A pair and the few before it, under `a.` and `b.`: enough to rerun the step that went wrong.
ExportPlan planReproduction(const Comparison& comparison, std::size_t position);

/// Whether a pair has a difference to export: its shapes agree, and its values do not.
bool hasDifferenceTensor(const TensorPair& pair);

/// B − A of each pair that differs, under A's name. In F32, or F64 where that would lose digits.
ExportPlan planDifferences(const Comparison& comparison);

} // namespace tl
