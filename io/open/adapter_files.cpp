#include "io/open/adapter_files.h"

#include "io/adapters/merging.h"
#include "io/base/member_merging.h"
#include "io/open/folder.h"

#include <filesystem>

namespace tl::io {

std::string adapterWeightsAt(const std::string& path)
{
    namespace fs = std::filesystem;
    std::error_code ignored;
    const bool isConfig = fs::path(path).filename() == adapterConfigName;
    if (!isConfig && !fs::is_directory(path, ignored))
        return path;
    const fs::path folder = isConfig ? fs::path(path).parent_path() : fs::path(path);
    for (const char* name : {"adapter_model.safetensors", "adapter_model.bin"}) {
        if (fs::exists(fs::symlink_status(folder / name, ignored)))
            return folder / name;
    }
    throw Error("the folder has no adapter_model.safetensors or adapter_model.bin; name the adapter's file");
}

void mergeAdapterFile(Checkpoint& adapter, Checkpoint& base)
{
    if (!adapter.damage.empty())
        throw Error(adapter.damage.front());
    if (!adapter.unread.empty())
        throw Error("not all of the adapter can be read: " + adapter.unread.front().text());
    const std::filesystem::path file(adapter.path);
    const std::filesystem::path config = file.parent_path() / adapterConfigName;
    std::error_code ignored;
    const bool hasConfig = std::filesystem::exists(config, ignored);
    mergeAdapter(
        readLoraAdapter(adapter, hasConfig ? std::optional(entryOfFile(adapterConfigName, config)) : std::nullopt),
        base);
    // An export that keeps the structure would copy the base's own bytes.
    base.content = nullptr;
    if (hasConfig)
        adapter.files.push_back(config);
    adapter.moduleVersions.clear();
    adapter.droppedTies.clear();
    base.stamps.merge(adapter.stamps);
    adoptReports(adapter, {.label = file.filename()}, base);
}

} // namespace tl::io
