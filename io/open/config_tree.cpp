#include "io/open/config_tree.h"

#include "io/base/file/file_source.h"
#include "io/base/json/json_events.h"
#include "io/base/json/python_numbers.h"
#include "model/core/limits.h"
#include "model/core/text.h"

#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

void restorePythonNumbers(MetadataNode& node, std::size_t depth)
{
    // Unlike the parser, the wire counts a leaf as a level, and ends the connection over one too many.
    if (depth > limits::nesting)
        limits::refuse("levels of nesting", limits::nesting);
    if (const std::string_view number = pythonNumberBehind(node.text); !number.empty())
        node = {node.key, MetadataNode::Kind::Other, std::string(number)};
    for (MetadataNode& child : node.children)
        restorePythonNumbers(child, depth + 1);
}

MetadataNode parseConfigFile(const std::string& path)
try {
    const SourcePtr file = fileSource(path);
    if (file->size() > limits::configBytes)
        limits::refuse("bytes of configuration", limits::configBytes);
    MetadataNode root =
        parseJsonTree(withPythonNumbersDisguised(file->readText(0, file->size())), limits::metadataValues);
    if (root.kind != MetadataNode::Kind::Map)
        throw Error("it is not a JSON object");
    restorePythonNumbers(root, 1);
    return root;
} catch (const Error& error) {
    return {.kind = MetadataNode::Kind::Other, .text = validUtf8("not read: " + error.cause())};
}

} // namespace

std::optional<MetadataNode> readConfigTree(const Checkpoint& checkpoint)
{
    std::error_code ignored;
    const fs::path opened(checkpoint.path);
    const fs::path path = (fs::is_directory(opened, ignored) ? opened : opened.parent_path()) / "config.json";
    if (!fs::exists(fs::symlink_status(path, ignored)))
        return std::nullopt;
    MetadataNode config = parseConfigFile(path);
    config.key = path.filename();
    return config;
}

} // namespace tl::io
