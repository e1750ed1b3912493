#include "io/base/json/config_file.h"

#include "io/base/json/json_events.h"
#include "io/base/json/python_numbers.h"
#include "model/core/error.h"
#include "model/core/limits.h"

namespace tl::io {
namespace {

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

} // namespace

MetadataNode parseConfig(const ByteSource& file)
{
    if (file.size() > limits::configBytes)
        limits::refuse("bytes of configuration", limits::configBytes);
    MetadataNode root =
        parseJsonTree(withPythonNumbersDisguised(file.readText(0, file.size())), limits::metadataValues);
    if (root.kind != MetadataNode::Kind::Map)
        throw Error("it is not a JSON object");
    restorePythonNumbers(root, 1);
    return root;
}

} // namespace tl::io
