#include "io/open.h"

#include "io/detect.h"
#include "io/file/file_source.h"
#include "io/sets/folder.h"
#include "io/sets/shard_index.h"

#include <filesystem>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

Checkpoint readFileOrIndex(const std::string& path, const std::stop_token& stop)
try {
    if (const auto index = parseShardIndex(*fileSource(path)))
        return readShards(path, *index, stop);
    return readFile(path, withoutExtension(fs::path(path).filename().string()), stop);
} catch (const Error& error) {
    throw error.within(path);
}

Checkpoint readPath(const std::string& path, const std::stop_token& stop)
{
    std::error_code ignored;
    if (!fs::is_directory(path, ignored))
        return readFileOrIndex(path, stop);
    const auto model = modelFileIn(path);
    return model ? readFileOrIndex(*model, stop) : readFolder(path, stop);
}

} // namespace

CheckpointPtr openCheckpoint(const std::string& path, const std::stop_token& stop)
try {
    auto checkpoint = std::make_shared<Checkpoint>(readPath(path, stop));
    checkpoint->path = path;
    checkpoint->finish();
    return checkpoint;
} catch (const Error& error) {
    throw error.within(path);
} catch (const std::bad_alloc&) {
    throw Error("there is not enough memory to list its tensors", path);
}

} // namespace tl::io
