#include "io/open/config_tree.h"

#include "io/base/file/file_source.h"
#include "io/base/json/config_file.h"
#include "model/core/text.h"

#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

MetadataNode parseConfigFile(const std::string& path)
try {
    return parseConfig(*fileSource(path));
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
