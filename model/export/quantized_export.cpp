#include "model/export/quantized_export.h"

#include "model/core/display.h"
#include "model/tensor/naming.h"

#include <algorithm>
#include <fmt/format.h>

namespace tl {

void noteQuantization(const Checkpoint& source, const TensorList& sources, const ExportOptions& options,
                      ExportPlan& plan)
{
    plan.foldsWeights = std::ranges::any_of(sources, [&](const Tensor* tensor) {
        // A weight with an adapter merged in no longer tells how it was stored.
        return tensor->update ? source.hasFoldedWeights() : tensor->quantized && tensor->quantized->isFolded;
    });
    std::vector<std::string> spared;
    std::vector<std::string> unapplied;
    for (const Tensor* tensor : sources) {
        if (plan.foldsWeights && mentions(tensor->name, {"weight_scale", "scale_weight", "pre_quant_scale"}))
            unapplied.push_back(tensor->name);
        if (options.dtype && tensor->isQuantizedPart)
            spared.push_back(tensor->name);
    }
    constexpr std::size_t mostNamed = 3;
    if (!unapplied.empty())
        plan.warnings.push_back("these scales are not applied to their weights, and a plain model will ignore them: " +
                                displayNames(unapplied, mostNamed));
    if (!spared.empty())
        plan.warnings.push_back(
            fmt::format("a cast would part quantized codes from their scales, so these keep their dtype: {}; with "
                        "--dequantize, the real values are cast",
                        displayNames(spared, mostNamed)));
}

void dropKeysOfQuantizedFile(const Checkpoint& source, ExportPlan& plan)
{
    const bool isGguf = source.format.starts_with("gguf");
    std::vector<std::string> folded;
    std::erase_if(plan.metadata.children, [&](const MetadataNode& entry) {
        if (!isGguf)
            return plan.foldsWeights && entry.key == comfyLayersKey;
        if (entry.isContainer() && entry.text == foldedArrayClass) {
            folded.push_back(entry.key);
            return true;
        }
        return entry.key == "general.file_type" || entry.key == "general.quantization_version" ||
               entry.key == "general.alignment" || entry.key.starts_with("split.");
    });
    if (constexpr std::size_t mostNamed = 3; !folded.empty())
        plan.warnings.push_back("the vocabulary and other long arrays are left out of the metadata: " +
                                displayNames(folded, mostNamed));
}

} // namespace tl
