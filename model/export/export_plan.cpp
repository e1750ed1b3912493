#include "model/export/export_plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace tl {

ExportPlan planExport(CheckpointPtr source, TensorList tensors)
{
    if (tensors.empty())
        throw Error("no tensor is selected, so there is nothing to export", source->path);
    std::ranges::sort(tensors);
    for (const Tensor* tensor : tensors) {
        if (!tensor->source)
            throw Error(tensor->unavailable + "; leave it out to export the rest", source->path, tensor->name);
    }

    ExportPlan plan{std::move(source), std::move(tensors), {}};
    for (const auto& [copy, original] : plan.source->ties) {
        const Tensor* kept = &plan.source->tensors[original];
        const Tensor* dropped = &plan.source->tensors[copy];
        if (std::ranges::binary_search(plan.tensors, dropped))
            std::swap(kept, dropped);
        if (std::ranges::binary_search(plan.tensors, kept) && !std::ranges::binary_search(plan.tensors, dropped))
            plan.warnings.push_back(fmt::format("'{}' is tied to '{}', which is left out", kept->name, dropped->name));
    }
    return plan;
}

} // namespace tl
