#include "model/export/export_request.h"

#include "model/core/text.h"
#include <algorithm>

namespace tl {
namespace {

std::string shellWord(const std::string& text)
{
    if (!text.empty() &&
        text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./=:,+-") ==
            std::string::npos)
        return text;
    // Control characters could act as keys when pasted, so they are spelled out.
    const bool isPlain = printable(text) == text;
    std::string word;
    for (const char c : text) {
        if (c == '\'')
            word += isPlain ? "'\\''" : "\\'";
        else if (c == '\\' && !isPlain)
            word += "\\\\";
        else
            word += c;
    }
    return isPlain ? "'" + word + "'" : "$'" + printable(word) + "'";
}

std::string literalPattern(std::string_view name)
{
    std::string pattern;
    for (const char c : name)
        pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string(1, c);
    return pattern;
}

/// Adds patterns for the chosen tensors at and below a node, and says whether that is all of them.
bool cover(const NameTree& names, NameTree::NodeId id, const TensorList& chosen, std::vector<std::string>& patterns)
{
    const NameTree::Node& node = names[id];
    const bool isChosen = node.tensor != nullptr && std::ranges::binary_search(chosen, node.tensor);
    if (isChosen)
        patterns.push_back(literalPattern(node.tensor->name));
    const std::size_t before = patterns.size();
    bool hasAllChildren = true;
    for (const NameTree::NodeId child : node.children)
        hasAllChildren &= cover(names, child, chosen, patterns);
    if (hasAllChildren && !node.children.empty()) {
        patterns.resize(before);
        patterns.push_back(literalPattern(node.path) + ".*");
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

std::string ExportRequest::commandLine(const std::string& source) const
{
    std::string line = "tensorloupe-cli export " + shellWord(source.starts_with('-') ? "./" + source : source);
    const auto add = [&](const std::string& flag, const std::vector<std::string>& values) {
        for (const std::string& value : values) {
            if (!value.empty())
                line += " " + flag + (value.starts_with('-') ? "=" : " ") + shellWord(value);
        }
    };
    add("--output", {output});
    line += readsAllFiles ? " --all-files" : "";
    add("--include", selection.include);
    add("--exclude", selection.exclude);
    add("--slice", slices);
    add("--root", {root});
    line += stripWrappers ? " --strip-wrappers" : "";
    add("--rename", renames);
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
