#include "model/export/conversion_plan.h"

#include "model/compare/pair_metrics.h"
#include "model/core/display.h"
#include "model/export/export_metadata.h"
#include "model/export/quantized_export.h"
#include "model/layout/assembly.h"
#include "model/layout/step_text.h"
#include "model/reduce/cpu_reducer.h"
#include "model/stats/findings.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include <algorithm>
#include <fmt/format.h>

namespace tl {
namespace {

constexpr std::size_t mostTensorsNamed = 20;

/// Floats become any float of a byte or more, and integers any integer. Anything else would need scales.
bool canBecome(DType from, DType to)
{
    if (from == to)
        return true;
    return (isFloat(from) && isFloat(to) && !isPacked(to)) || (isComplex(from) && isComplex(to)) ||
           (isInteger(from) && (isInteger(to) || (from == DType::Bool && isFloat(to) && !isPacked(to))));
}

Tensor inDtype(const Tensor& tensor, DType dtype)
{
    if (tensor.dtype == dtype)
        return tensor;
    Tensor converted = isInteger(dtype) ? convertedIntegers(tensor, dtype) : castTensor(tensor, dtype);
    converted.name = tensor.name;
    return converted;
}

/// Empty if the dtypes allow it.
std::string whyDtypesDoNotFit(const ConvertedTensor& target)
{
    for (const auto& [source, layout] : target.supplies) {
        if (source->isQuantizedPart && source->dtype != target.dtype)
            return fmt::format("{} is part of a quantized weight, which --dequantize would give whole", source->name);
        const bool isRepacked = isPacked(target.dtype) && (!layout.isEmpty() || source->shape != target.shape);
        if (!canBecome(layout.changesValues() ? DType::F64 : source->dtype, target.dtype) || isRepacked)
            return fmt::format("its {} cannot be made of the {} of {}", info(target.dtype).name,
                               info(source->dtype).name, source->name);
    }
    return {};
}

/// In the dtype of its sources, so that what a cast loses can be told. It is named after them.
Tensor valuesOfTarget(const ConvertedTensor& target, const std::string& sourcePath)
{
    std::vector<LaidOutPart> parts;
    std::vector<std::string> names;
    bool needsWidening = false;
    for (const auto& [source, layout] : target.supplies) {
        if (!source->source)
            throw Error(source->unavailable + "; leave it out to export the rest", sourcePath, source->name);
        const Tensor values = laidOut(*source, layout.a);
        parts.push_back({layout.allStepsOfB(target.shape, values.shape), values});
        needsWidening |= values.dtype != parts.front().values.dtype || changesValues(parts.back().steps);
        if (std::ranges::count(names, source->name) == 0)
            names.push_back(source->name);
    }
    for (LaidOutPart& part : parts) {
        if (needsWidening)
            part.values = inDtype(part.values, isFloat(target.dtype) ? DType::F64 : target.dtype);
    }
    Tensor values = assembled(target.shape, parts);
    constexpr std::size_t mostSourcesNamed = 3;
    values.name = displayNames(names, mostSourcesNamed);
    return values;
}

std::uint64_t suppliedElements(const ConvertedTensor& target)
{
    std::vector<Steps> parts;
    parts.reserve(target.supplies.size());
    for (const Supply& supply : target.supplies)
        parts.push_back(supply.layout.b);
    return coveredElements(target.shape, parts);
}

/// Two tensors may fill the same place only if they have the same values, as tied ones do.
void refuseOverlaps(const ConvertedTensor& target, const std::string& sourcePath, const std::stop_token& stop)
{
    if (target.supplies.size() < 2)
        return;
    // Only one of two supplies for a place is written, so every value of the other has to be the same.
    const auto areEqual = [&](const Supply& first, const Supply& second) {
        const Tensor a = laidOut(*first.source, first.layout.a);
        const Tensor b = laidOut(*second.source, second.layout.a);
        CpuReducer reducer;
        return a.elementCount() == b.elementCount() &&
               measurePair({a, reshapedTensor(b, a.shape)}, reducer, stop).identical();
    };
    std::map<std::string, const Supply*> byPlace;
    std::uint64_t count = 0;
    for (const Supply& supply : target.supplies) {
        const auto [earlier, isNew] = byPlace.emplace(stepsText(supply.layout.b), &supply);
        if (isNew || !areEqual(*earlier->second, supply))
            count += elementsOf(shapeAfter(target.shape, supply.layout.b).value());
    }
    if (count == suppliedElements(target))
        return;
    std::vector<std::string> parts;
    parts.reserve(target.supplies.size());
    for (const auto& [source, layout] : target.supplies)
        parts.push_back(
            fmt::format("{} goes to {}", source->name, layout.b.empty() ? "all of it" : stepsText(layout.b)));
    throw Error(fmt::format("the parts of '{}' overlap, or cut it in different ways: {}", target.name,
                            displayNames(parts, mostTensorsNamed)),
                sourcePath);
}

void addTensor(const ConvertedTensor& target, const ExportOptions& options, ExportPlan& plan)
{
    const auto isKept = [&](const std::string& pattern) {
        return matchesGlob(pattern, target.name) || matchesGlob(pattern, target.supplies.front().source->name);
    };
    const bool isOverridden = options.dtype && isFloat(target.dtype) &&
                              std::ranges::none_of(options.keptDtypes, isKept) &&
                              !target.supplies.front().source->isQuantizedPart;
    const DType dtype = isOverridden ? *options.dtype : target.dtype;
    ExportedTensor exported{.uncast = valuesOfTarget(target, plan.sourcePath), .isChanged = true};
    exported.tensor = inDtype(exported.uncast, dtype);
    exported.tensor.name = target.name;
    if (isFloat(dtype) && dtype != exported.uncast.dtype)
        exported.castTo = dtype;
    plan.tensors.push_back(std::move(exported));
}

/// Two names that take all of one tensor in the same way are the very same data.
void noteSharedValues(const std::vector<const ConvertedTensor*>& targets, ExportPlan& plan)
{
    std::map<std::tuple<const Tensor*, DType, Shape>, std::size_t> first;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        const std::vector<Supply>& supplies = targets[i]->supplies;
        if (supplies.size() != 1 || !supplies[0].layout.isEmpty())
            continue;
        const auto [earlier, isNew] =
            first.emplace(std::tuple(supplies[0].source, plan.tensors[i].tensor.dtype, targets[i]->shape), i);
        if (!isNew)
            plan.tensors[i].tiedTo = earlier->second;
    }
}

/// Warns of what is in A and goes nowhere. Gives the tensors of A that are read.
TensorList accountForSources(const Conversion& conversion, const std::vector<const ConvertedTensor*>& targets,
                             ExportPlan& plan)
{
    std::map<const Tensor*, std::vector<Steps>> parts;
    for (const ConvertedTensor* target : targets) {
        for (const Supply& supply : target->supplies)
            parts[supply.source].push_back(supply.layout.a);
    }
    TensorList sources;
    std::vector<std::string> unused = conversion.unused;
    for (const auto& [source, steps] : parts) {
        sources.push_back(source);
        const std::uint64_t count = source->elementCount();
        if (const std::uint64_t used = coveredElements(source->shape, steps); used != count)
            unused.insert(unused.begin(), fmt::format("{} of {}", displayShare(count - used, count), source->name));
    }
    if (constexpr std::size_t mostNamed = 5; !unused.empty())
        plan.warnings.push_back("these have no place in the new layout, and are not written: " +
                                displayNames(unused, mostNamed));
    return sources;
}

void planMetadataOfConversion(const Conversion& conversion, const ExportOptions& options, const TensorList& sources,
                              ExportPlan& plan)
{
    const ExportOptions edits{.stripMetadata = options.stripMetadata, .metadata = options.metadata};
    planMetadata(*conversion.source, edits, ExportNames(sources, edits), plan);
    // The source's ties and modules go by names that are gone, so those of the other model take their place.
    for (const auto& [dropped, kept] : conversion.source->droppedTies)
        plan.setMetadata(dropped, "");
    plan.moduleVersions.clear();
    // It would say that the tensors still have the names and layouts of a GGUF.
    plan.setMetadata(architectureKey, "");
    if (!conversion.like)
        return;
    plan.moduleVersions = conversion.like->moduleVersions;
    for (const auto& [dropped, kept] : conversion.like->droppedTies) {
        if (!options.stripMetadata && conversion.like->metadata.child(dropped) != nullptr)
            plan.setMetadata(dropped, kept);
    }
}

} // namespace

ExportPlan planConversion(const Conversion& conversion, const ExportOptions& options, bool allowsMissing,
                          const std::stop_token& stop)
{
    const Checkpoint& source = *conversion.source;
    if (!options.slices.empty() || options.stripWrappers || options.keepStructure)
        throw Error("the pairing gives the names and shapes, so it rules out slices, stripping wrappers and keeping "
                    "the structure");
    ExportPlan plan{.sourcePath = source.path,
                    .sourceFormat = (conversion.like ? *conversion.like : source).format,
                    .isConverted = true,
                    .templatePath = conversion.like ? conversion.like->path : "",
                    .inputFiles = conversion.inputFiles,
                    .castTo = options.dtype,
                    .unread = conversion.selection.unreadOf(source),
                    .warnings = conversion.warnings};
    std::vector<std::string> missing = conversion.missing;
    std::vector<std::string> incomplete;
    std::vector<const ConvertedTensor*> targets;
    for (const ConvertedTensor& target : conversion.tensors) {
        if (const std::string reason = whyDtypesDoNotFit(target); !reason.empty()) {
            missing.push_back(fmt::format("{} ({})", target.name, reason));
            continue;
        }
        refuseOverlaps(target, source.path, stop);
        const std::uint64_t count = elementsOf(target.shape);
        if (const std::uint64_t supplied = suppliedElements(target); supplied != count)
            incomplete.push_back(fmt::format("{} of {}", displayShare(count - supplied, count), target.name));
        targets.push_back(&target);
    }
    if (!allowsMissing && (!missing.empty() || !incomplete.empty())) {
        missing.insert(missing.end(), incomplete.begin(), incomplete.end());
        throw Error(fmt::format("it cannot supply {}; pair them, or pass --allow-missing to write the rest",
                                displayNames(missing, mostTensorsNamed)),
                    source.path);
    }
    if (targets.empty())
        throw Error("it supplies no tensor, so there is nothing to export", source.path);
    if (!missing.empty())
        plan.warnings.push_back("these cannot be supplied, and are left out: " +
                                displayNames(missing, mostTensorsNamed));
    if (!incomplete.empty())
        plan.warnings.push_back("these cannot be supplied, and are filled with zeros: " +
                                displayNames(incomplete, mostTensorsNamed));

    for (const ConvertedTensor* target : targets)
        addTensor(*target, options, plan);
    noteSharedValues(targets, plan);
    const TensorList sources = accountForSources(conversion, targets, plan);
    plan.checksums = checksumsUnder(source, sources);
    noteQuantization(source, sources, options, plan);
    // The configuration then comes from that model.
    plan.foldsWeights |= conversion.like && conversion.like->hasFoldedWeights();
    planMetadataOfConversion(conversion, options, sources, plan);
    return plan;
}

} // namespace tl
