#include "model/export/export_plan.h"

#include "model/core/display.h"
#include "model/export/export_metadata.h"
#include "model/export/quantized_export.h"
#include "model/stats/findings.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/naming.h"
#include "model/tensor/slice.h"
#include <algorithm>
#include <fmt/core.h>
#include <unordered_map>

namespace tl {
namespace {

std::string andOthers(std::size_t count)
{
    return count > 1 ? " and " + counted(count - 1, "other tensor") : "";
}

bool matchesAny(const std::vector<std::string>& patterns, const std::string& name)
{
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matchesGlob(pattern, name); });
}

ExportedTensor transformed(const Tensor& original, const ExportOptions& options, const ExportNames& names)
{
    // These go out as they came in, with the objects around them.
    if (options.keepStructure && !original.damaged && (!original.source || original.isBuried))
        return {original, original};
    if (!original.source)
        throw Error(original.unavailable + "; leave it out to export the rest");
    ExportedTensor exported{.uncast = original};
    for (const auto& [pattern, slice] : options.slices) {
        if (matchesGlob(pattern, original.name)) {
            exported.uncast = slicedTensor(original, parseSlice(slice, original.shape));
            exported.isChanged = true;
        }
    }
    // BF16 cannot count past 256, so training would resume at another step.
    const bool countsSteps = options.keepStructure && original.elementCount() == 1 && original.name.ends_with(".step");
    const bool isCast = options.dtype && isFloat(original.dtype) && original.dtype != options.dtype && !countsSteps &&
                        !original.isQuantizedPart && !matchesAny(options.keptDtypes, original.name);
    exported.tensor = isCast ? castTensor(exported.uncast, *options.dtype) : exported.uncast;
    exported.tensor.name = names.nameFor(original.name);
    exported.isChanged |= isCast;
    exported.castTo = isCast ? options.dtype : std::nullopt;
    return exported;
}

/// A pattern that takes a whole group, as `*` and `model.*` do, asks for no tensor by name.
void leaveOutExtras(TensorList& selected, const ExportOptions& options, ExportPlan& plan)
{
    if (options.keepStructure || std::ranges::all_of(selected, &Tensor::isExtra))
        return;
    std::vector<std::string> byName = options.selection.include;
    std::erase_if(byName, [](const std::string& pattern) { return pattern == "*" || pattern.ends_with(".*"); });
    std::vector<std::string> leftOut;
    std::erase_if(selected, [&](const Tensor* tensor) {
        const bool isLeftOut = tensor->isExtra && !matchesAny(byName, tensor->name);
        if (isLeftOut)
            leftOut.push_back(tensor->name);
        return isLeftOut;
    });
    constexpr std::size_t mostNamed = 5;
    if (!leftOut.empty())
        plan.warnings.push_back("tensors outside the state_dict are left out unless they are selected by name: " +
                                displayNames(leftOut, mostNamed));
}

void requireKeepableStructure(const Checkpoint& source, const ExportOptions& options)
{
    const bool isPickled = source.format.starts_with("pytorch") || source.format.starts_with("pickle");
    if (!source.content || !isPickled)
        throw Error("only a single file from torch.save or pickle.dump has a structure to keep", source.path);
    if (source.hasFoldedWeights())
        throw Error(
            "keeping the structure keeps the stored parts of quantized weights, so it rules out their real values");
    if (!options.root.empty() || options.stripWrappers || !options.renames.empty())
        throw Error("keeping the structure keeps the names, so it rules out a root, renames and stripping wrappers");
    if (options.stripMetadata || !options.metadata.empty())
        throw Error("keeping the structure keeps the plain values, so it rules out edits to the metadata");
}

void warnOfIdleCasts(const TensorList& selected, const ExportOptions& options, ExportPlan& plan)
{
    const auto isCast = [](const ExportedTensor& exported) { return exported.tensor.dtype != exported.uncast.dtype; };
    if (options.dtype && std::ranges::none_of(plan.tensors, isCast))
        plan.warnings.push_back(fmt::format("the cast to {} changes no tensor", info(*options.dtype).name));
    for (const std::string& pattern : options.keptDtypes) {
        if (!options.dtype)
            plan.warnings.push_back("nothing is cast, so keeping the dtype of '" + pattern + "' has no effect");
        else if (std::ranges::none_of(selected,
                                      [&](const Tensor* tensor) { return matchesGlob(pattern, tensor->name); }))
            plan.warnings.push_back("the pattern '" + pattern + "' finds no tensor whose dtype to keep");
    }
}

/// Floats of a byte or less are codes as a rule, even where no known scheme says which scales belong to them.
void warnOfCastCodes(ExportPlan& plan)
{
    const auto isCastCode = [](const ExportedTensor& exported) {
        return info(exported.uncast.dtype).bits <= 8 && exported.tensor.dtype != exported.uncast.dtype;
    };
    const auto isScale = [](const ExportedTensor& exported) {
        return mentions(exported.uncast.name, {"weight_scale", "scale_weight", ".scales", "_scales"});
    };
    const auto code = std::ranges::find_if(plan.tensors, isCastCode);
    const auto scale = std::ranges::find_if(plan.tensors, isScale);
    if (code != plan.tensors.end() && scale != plan.tensors.end())
        plan.warnings.push_back(
            fmt::format("'{}' seems to be quantized, and the cast does not apply scales such as '{}'",
                        code->uncast.name, scale->uncast.name));
}

/// `selected` is in the order of the plan's tensors.
void noteTies(const Checkpoint& source, const TensorList& selected, ExportPlan& plan)
{
    const auto positionOf = [&](std::size_t index) {
        const auto found = std::ranges::lower_bound(selected, &source.tensors[index]);
        return found != selected.end() && *found == &source.tensors[index]
                   ? std::optional<std::size_t>(found - selected.begin())
                   : std::nullopt;
    };
    std::vector<std::pair<std::size_t, std::size_t>> split;
    for (const auto& [copy, original] : source.ties) {
        const auto later = positionOf(copy);
        const auto earlier = positionOf(original);
        const auto isWhole = [&](std::size_t position) {
            return plan.tensors[position].uncast.id == selected[position]->id;
        };
        if (later && earlier && isWhole(*later) && isWhole(*earlier) &&
            plan.tensors[*later].tensor.dtype == plan.tensors[*earlier].tensor.dtype)
            plan.tensors[*later].tiedTo = earlier;
        else if (later.has_value() != earlier.has_value())
            split.push_back(later ? std::pair(copy, original) : std::pair(original, copy));
    }
    if (!split.empty())
        plan.warnings.push_back(fmt::format(
            "'{}' is tied to '{}', which is left out{}", source.tensors[split[0].first].name,
            source.tensors[split[0].second].name,
            split.size() > 1 ? "; the same goes for " + counted(split.size() - 1, "other tied tensor") : ""));
}

void warnOfUnknownAdapters(ExportPlan& plan)
{
    const auto keepsAdapterName = [](const ExportedTensor& exported) {
        return mentions(exported.uncast.name, {"base_model."}) && mentions(exported.tensor.name + ".", {".default."});
    };
    if (const auto found = std::ranges::find_if(plan.tensors, keepsAdapterName); found != plan.tensors.end())
        plan.warnings.push_back("'" + found->uncast.name +
                                "' belongs to an unknown kind of adapter, and does not get the name that PEFT loads");
}

void checkNames(const ExportNames& names, ExportPlan& plan)
{
    std::unordered_map<std::string_view, const ExportedTensor*> taken;
    std::vector<std::string_view> wrapped;
    for (const ExportedTensor& exported : plan.tensors) {
        const std::string& name = exported.tensor.name;
        if (const auto [holder, isNew] = taken.emplace(name, &exported); !isNew)
            throw Error(fmt::format("the names clash: '{}' and '{}' would both be '{}'", holder->second->uncast.name,
                                    exported.uncast.name, name),
                        plan.sourcePath);
        if (!plan.structure && names.isWrapped(name))
            wrapped.push_back(name);
    }
    if (!wrapped.empty())
        plan.warnings.push_back(fmt::format("a wrapper prefix is left on '{}'{}, which a plain model will not load; "
                                            "choose its group as the root, and strip wrappers",
                                            wrapped.front(), andOthers(wrapped.size())));
}

} // namespace

Totals ExportPlan::totals() const
{
    Totals sum;
    for (const ExportedTensor& exported : tensors)
        sum += {1, exported.tensor.elementCount(), exported.tensor.byteCount()};
    return sum;
}

void ExportPlan::recordOrder()
{
    std::erase_if(metadata.children, [](const MetadataNode& node) { return node.key == orderKey; });
    MetadataNode& order = metadata.children.emplace_back(MetadataNode{std::string(orderKey), MetadataNode::Kind::List});
    for (const ExportedTensor& exported : tensors)
        order.children.push_back({{}, MetadataNode::Kind::String, exported.tensor.name});
}

void ExportPlan::recordFollowing()
{
    MetadataNode unfollowed{std::string(unfollowedKey), MetadataNode::Kind::List};
    for (const ExportedTensor& exported : tensors) {
        if (!exported.uncast.isFollowed)
            unfollowed.children.push_back({{}, MetadataNode::Kind::String, exported.tensor.name});
    }
    const bool follows = unfollowed.children.size() < tensors.size();
    setMetadata(followKey, follows ? "1" : "");
    setMetadata(unfollowedKey, "");
    if (follows)
        metadata.children.push_back(std::move(unfollowed));
}

void ExportPlan::setMetadata(std::string_view key, std::string text)
{
    std::erase_if(metadata.children, [&](const MetadataNode& node) { return node.key == key; });
    if (!text.empty())
        metadata.children.push_back({std::string(key), MetadataNode::Kind::String, std::move(text)});
}

ExportPlan planExport(const Checkpoint& source, TensorList selected, const ExportOptions& options)
{
    std::erase_if(selected, [&](const Tensor* tensor) { return !isInGroup(tensor->name, options.root); });
    if (selected.empty())
        throw Error(options.root.empty() ? "no tensor is selected, so there is nothing to export"
                                         : "no selected tensor is in the group '" + options.root + "'",
                    source.path);
    std::ranges::sort(selected);

    ExportPlan plan{.sourcePath = source.path,
                    .sourceFormat = source.format,
                    .inputFiles = source.files,
                    .castTo = options.dtype,
                    .unread = options.selection.unreadOf(source)};
    if (options.keepStructure) {
        requireKeepableStructure(source, options);
        plan.structure = source.content;
    }
    leaveOutExtras(selected, options, plan);
    const ExportNames names(selected, options);
    for (const Tensor* tensor : selected) {
        try {
            plan.tensors.push_back(transformed(*tensor, options, names));
        } catch (const Error& error) {
            throw error.within(source.path, tensor->name);
        }
    }
    for (const auto& [glob, slice] : options.slices) {
        if (std::ranges::none_of(selected,
                                 [pattern = glob](const Tensor* tensor) { return matchesGlob(pattern, tensor->name); }))
            throw Error("no selected tensor matches '" + glob + "' to be sliced", source.path);
    }
    checkNames(names, plan);
    if (options.stripWrappers)
        warnOfUnknownAdapters(plan);
    noteTies(source, selected, plan);
    std::ranges::move(names.warningsOfIdleOptions(selected), std::back_inserter(plan.warnings));
    warnOfIdleCasts(selected, options, plan);
    warnOfCastCodes(plan);
    noteQuantization(source, selected, options, plan);
    plan.checksums = checksumsUnder(source, selected);
    if (!options.keepStructure)
        planMetadata(source, options, names, plan);
    return plan;
}

} // namespace tl
