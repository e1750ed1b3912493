#include "model/export/export_plan.h"

#include "model/core/display.h"
#include "model/stats/inspector.h"
#include "model/stats/scan.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/decode.h"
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

ExportedTensor transformed(const Tensor& original, const ExportOptions& options)
{
    if (!original.source)
        throw Error(original.unavailable + "; leave it out to export the rest");
    Tensor tensor = original;
    for (const auto& [pattern, slice] : options.slices) {
        if (matchesGlob(pattern, original.name))
            tensor = slicedTensor(original, parseSlice(slice, original.shape));
    }
    const bool isCast = options.dtype && isFloat(tensor.dtype) && tensor.dtype != options.dtype;
    ExportedTensor exported{isCast ? castTensor(tensor, *options.dtype) : tensor, tensor};
    const std::string_view name = relativeName(original.name, options.root);
    exported.tensor.name =
        renamed(options.stripWrappers ? withoutTrainingWrappers(name) : std::string(name), options.renames);
    return exported;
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
        if (later && earlier && isWhole(*later) && isWhole(*earlier))
            plan.tensors[*later].tiedTo = earlier;
        else if (later.has_value() != earlier.has_value())
            split.push_back(later ? std::pair(copy, original) : std::pair(original, copy));
    }
    if (!split.empty())
        plan.warnings.push_back(
            fmt::format("'{}' is tied to '{}', which is left out{}", source.tensors[split[0].first].name,
                        source.tensors[split[0].second].name,
                        split.size() > 1 ? "; so are the partners of " + counted(split.size() - 1, "other") : ""));
}

void checkNames(ExportPlan& plan)
{
    std::unordered_map<std::string_view, const ExportedTensor*> taken;
    std::vector<std::string_view> wrapped;
    for (const ExportedTensor& exported : plan.tensors) {
        const std::string& name = exported.tensor.name;
        if (const auto [holder, isNew] = taken.emplace(name, &exported); !isNew)
            throw Error(fmt::format("the names clash: '{}' and '{}' would both be '{}'", holder->second->uncast.name,
                                    exported.uncast.name, name),
                        plan.sourcePath);
        if (withoutTrainingWrappers(name) != name || mentions(name, {".module."}))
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
        sum.add(exported.tensor);
    return sum;
}

void ExportPlan::recordOrder()
{
    std::erase_if(metadata.children, [](const MetadataNode& node) { return node.key == orderKey; });
    MetadataNode& order = metadata.children.emplace_back(MetadataNode{std::string(orderKey), MetadataNode::Kind::List});
    for (const ExportedTensor& exported : tensors)
        order.children.push_back({{}, MetadataNode::Kind::String, exported.tensor.name});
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

    ExportPlan plan{.sourcePath = source.path, .inputFiles = source.files, .castTo = options.dtype};
    for (const Tensor* tensor : selected) {
        try {
            plan.tensors.push_back(transformed(*tensor, options));
        } catch (const Error& error) {
            throw error.within(source.path, tensor->name);
        }
    }
    for (const auto& [glob, slice] : options.slices) {
        if (std::ranges::none_of(selected,
                                 [pattern = glob](const Tensor* tensor) { return matchesGlob(pattern, tensor->name); }))
            throw Error("no selected tensor matches '" + glob + "' to be sliced", source.path);
    }
    checkNames(plan);
    noteTies(source, selected, plan);

    if (!options.stripMetadata) {
        plan.metadata.children = source.metadata.children;
        if (source.metadata.child(orderKey) != nullptr && source.orderIsRecorded)
            plan.recordOrder();
        if (source.format.find("pytorch") != std::string::npos && source.metadata.child("format") == nullptr)
            plan.setMetadata("format", "pt"); // transformers asks for it.
    }
    for (const auto& [key, text] : options.metadata)
        plan.setMetadata(key, text);
    return plan;
}

std::vector<std::string> valueWarnings(const ExportPlan& plan, Reducer& reducer, const std::stop_token& stop)
{
    TensorList floats;
    for (const ExportedTensor& exported : plan.tensors) {
        if (isFloat(exported.uncast.dtype))
            floats.push_back(&exported.uncast);
    }
    std::vector<std::uint64_t> nans(floats.size());
    std::vector<std::uint64_t> overflows(floats.size());
    Progress unseen;
    scan(floats, 0, reducer, unseen, stop, [&](std::size_t i, const ScanResult& result) {
        const Summary summary = result.summary.value_or(Summary{});
        nans[i] = summary.nan;
        const double largest = summary.finite ? rangeOf(*summary.finite).magnitude() : 0;
        // Only a value that rounds to the dtype's end, or past it, is worth another pass.
        if (plan.castTo && !(roundTo(*plan.castTo, largest) < roundTo(*plan.castTo, 2 * largest + 1)))
            overflows[i] = Inspector(*floats[i], reducer, stop).castLoss(std::array{*plan.castTo}).front().overflows;
    });

    std::vector<std::string> warnings;
    const auto warnOf = [&](const std::vector<std::uint64_t>& counts, const std::string& what) {
        const auto first =
            std::ranges::find_if(counts, [](std::uint64_t count) { return count != 0; }) - counts.begin();
        const std::size_t affected = counts.size() - std::ranges::count(counts, 0U);
        if (affected != 0)
            warnings.push_back(fmt::format("{} in '{}' ({}){}", what, floats[first]->name,
                                           counted(counts[first], "value"), andOthers(affected)));
    };
    warnOf(nans, "there is NaN");
    warnOf(overflows, fmt::format("the cast to {} overflows", info(plan.castTo.value_or(DType::Unknown)).name));
    return warnings;
}

} // namespace tl
