#include "model/export/export_request.h"

#include "model/core/text.h"
#include <algorithm>

namespace tl {
namespace {

/// Adds patterns for the chosen tensors at and below a node, and says whether that is all of them.
bool cover(const NameTree& names, NameTree::NodeId id, const TensorList& chosen, std::vector<std::string>& patterns)
{
    const NameTree::Node& node = names[id];
    const bool isChosen = node.tensor != nullptr && std::ranges::binary_search(chosen, node.tensor);
    if (isChosen)
        patterns.push_back(literalGlob(node.tensor->name));
    const std::size_t before = patterns.size();
    bool hasAllChildren = true;
    for (const NameTree::NodeId child : node.children)
        hasAllChildren &= cover(names, child, chosen, patterns);
    if (hasAllChildren && !node.children.empty()) {
        patterns.resize(before);
        patterns.push_back(literalGlob(node.path) + ".*");
    }
    return hasAllChildren && (isChosen || node.tensor == nullptr);
}

} // namespace

ExportOptions ExportRequest::options() const
{
    ExportOptions parsed{.selection = selection,
                         .root = root,
                         .stripWrappers = stripWrappers,
                         .keptDtypes = keptDtypes,
                         .keepStructure = keepStructure,
                         .stripMetadata = stripMetadata};
    std::ranges::transform(slices, std::back_inserter(parsed.slices), parseSliceRule);
    std::ranges::transform(renames, std::back_inserter(parsed.renames), RenameRule::parse);
    std::ranges::transform(metadata, std::back_inserter(parsed.metadata), parseMetadataEdit);
    if (!dtype.empty())
        parsed.dtype = parseCastTarget(dtype);
    return parsed;
}

CompareOptions ExportRequest::pairing() const
{
    CompareOptions parsed{.rootA = root, .rootB = rootOfLike, .selection = selection, .matchValues = matchValues};
    std::ranges::transform(layouts, std::back_inserter(parsed.layouts), LayoutRule::parse);
    std::ranges::transform(renames, std::back_inserter(parsed.renames), RenameRule::parse);
    std::ranges::transform(accepted, std::back_inserter(parsed.accepted), Acceptance::parse);
    return parsed;
}

std::string ExportRequest::commandLine(const std::string& source) const
{
    std::string line = "tensorloupe-cli export " + shellPath(source);
    const auto add = [&](const std::string& flag, const std::vector<std::string>& values) {
        for (const std::string& value : values) {
            if (!value.empty())
                line += " " + flag + (value.starts_with('-') ? "=" : " ") + shellWord(value);
        }
    };
    add("--output", {output});
    line += readsAllFiles ? " --all-files" : "";
    line += dequantizes ? " --dequantize" : "";
    line += consolidates ? " --consolidate" : "";
    add("--adapter", {adapter});
    add("--include", selection.include);
    add("--exclude", selection.exclude);
    add("--slice", slices);
    add("--root", {root});
    line += stripWrappers ? " --strip-wrappers" : "";
    add("--rename", renames);
    add("--like", {like});
    add("--rules", {rules});
    add("--root-b", {rootOfLike});
    add("--layout", layouts);
    add("--accept", accepted);
    line += matchValues ? " --match-values" : "";
    line += allowsMissing ? " --allow-missing" : "";
    add("--dtype", {dtype});
    add("--keep-dtype", keptDtypes);
    line += keepStructure ? " --keep-structure" : "";
    line += stripMetadata ? " --strip-metadata" : "";
    add("--metadata", metadata);
    add("--max-shard-size", {maxShardSize});
    add("--config", {config});
    return line + (force ? " --force" : "");
}

std::vector<std::string> patternsCovering(const Checkpoint& checkpoint, const NameTree& names,
                                          const TensorList& tensors)
{
    std::vector<std::string> patterns;
    if (tensors.size() != checkpoint.tensors.size())
        cover(names, NameTree::root, tensors, patterns);
    return patterns;
}

} // namespace tl
