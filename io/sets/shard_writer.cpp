#include "io/export/formats.h"
#include "io/file/file_source.h"

#include "io/safetensors/writer.h"
#include "io/torch/torch_types.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include <filesystem>
#include <fmt/core.h>
#include <list>
#include <nlohmann/json.hpp>
#include <random>

namespace tl::io {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t defaultShardBytes = 5'000'000'000;
constexpr const char* singleName = "model.safetensors";
constexpr const char* indexName = "model.safetensors.index.json";

std::string configWithDtype(const std::string& path, std::optional<DType> dtype)
{
    const SourcePtr file = fileSource(path);
    std::string text = file->readText(0, std::min(file->size(), limits::headerBytes));
    // transformers builds no model in FP8.
    if (!dtype || info(*dtype).bits < 16)
        return text;
    const auto update = [name = torchNameOf(*dtype)](int depth, nlohmann::json::parse_event_t event,
                                                     nlohmann::ordered_json& value) {
        if (depth > static_cast<int>(limits::nesting))
            limits::refuse("levels of nesting", limits::nesting);
        if (event != nlohmann::json::parse_event_t::object_end)
            return true;
        for (const char* key : {"dtype", "torch_dtype"}) {
            if (value.contains(key) || (depth == 0 && !value.contains("dtype") && !value.contains("torch_dtype")))
                value[key] = name;
        }
        return true;
    };
    const auto config = nlohmann::ordered_json::parse(text, update, false);
    if (!config.is_object())
        throw Error("it is not a JSON object, so its dtype cannot be updated", path);
    return config.dump(2) + '\n';
}

class ShardWriter final : public Writer {
public:
    ShardWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("safetensors", std::move(exportPlan), std::move(exportTarget)), m_folder(target().path)
    {
        if (std::error_code ignored; fs::exists(m_folder, ignored) && !fs::is_directory(m_folder, ignored))
            throw Error("exists and is not a folder");
        requireDtypes(SafetensorsLayout::holds);
        splitIntoShards();
        for (const fs::path& old : modelFiles()) {
            inputs().requireNotAmong(old);
            destinationOf(old, target().overwrite);
        }
        for (std::size_t i = 0; i < m_layouts.size(); ++i)
            addFile(m_folder / shardName(i, {}), m_layouts[i].fileSize());
        if (m_layouts.size() > 1)
            addFile(m_folder / indexName, indexText({}).size());
        prepareConfig();
    }

private:
    void splitIntoShards()
    {
        const std::uint64_t limit = target().maxShardBytes.value_or(defaultShardBytes);
        const auto sizeAlone = [&](const TensorList& some) { return SafetensorsLayout(some, {}).fileSize(); };
        const std::uint64_t overhead = SafetensorsLayout({}, plan().metadata).fileSize();
        std::uint64_t used = 0;
        std::size_t oversized = 0;
        for (const Tensor* tensor : tensors()) {
            // Its offsets get longer behind other tensors.
            const std::uint64_t size = sizeAlone({tensor}) + 16;
            if (m_shards.empty() || used + size > limit) {
                m_shards.emplace_back();
                used = overhead;
            }
            m_shards.back().push_back(tensor);
            used += size;
            oversized += tensor->byteCount() > limit ? 1 : 0;
        }
        for (const TensorList& shard : m_shards)
            m_layouts.emplace_back(shard, plan().metadata);
        if (oversized != 0)
            warn(fmt::format("a tensor is never split, so {} over the shard size",
                             counted(oversized, "shard") + (oversized == 1 ? " is" : " are")));
    }

    void prepareConfig()
    {
        std::error_code ignored;
        const fs::path source(plan().sourcePath);
        const fs::path beside = (fs::is_directory(source, ignored) ? source : source.parent_path()) / "config.json";
        const std::string path = !target().configPath.empty()                              ? target().configPath
                                 : !source.empty() && fs::is_regular_file(beside, ignored) ? beside.string()
                                                                                           : "";
        if (path.empty() || fs::equivalent(path, m_folder / "config.json", ignored))
            return;
        m_config = configWithDtype(path, plan().castTo);
        addFile(m_folder / "config.json", m_config->size());
    }

    /// The weights that an earlier export, or transformers, has left in the folder.
    std::vector<fs::path> modelFiles() const
    {
        std::vector<fs::path> found;
        std::error_code ignored;
        for (const fs::directory_entry& entry : fs::directory_iterator(m_folder, ignored)) {
            const std::string name = entry.path().filename();
            if (name == singleName || name == indexName || matchesGlob("model-[0-9]*-of-[0-9]*.safetensors", name))
                found.push_back(entry.path());
        }
        return found;
    }

    std::string shardName(std::size_t shard, const std::string& tag) const
    {
        return m_shards.size() == 1
                   ? singleName
                   : fmt::format("model-{:05}-of-{:05}{}.safetensors", shard + 1, m_shards.size(), tag);
    }

    std::string indexText(const std::string& tag) const
    {
        nlohmann::json index{{"metadata", {{"total_size", plan().totals().bytes}}}};
        for (std::size_t shard = 0; shard < m_shards.size(); ++shard) {
            for (const Tensor* tensor : m_shards[shard])
                index["weight_map"][tensor->name] = shardName(shard, tag);
        }
        return index.dump(2) + '\n';
    }

    void writeFiles(Progress& progress, const std::stop_token& stop) const override
    {
        std::error_code failure;
        const bool isNewFolder = fs::create_directories(m_folder, failure);
        if (failure)
            throw Error("cannot create the folder: " + failure.message());
        try {
            writeInto(progress, stop);
        } catch (...) {
            if (isNewFolder)
                fs::remove(m_folder, failure);
            throw;
        }
    }

    /// The index is the one switch from the old model to the new, so at every instant the folder holds one of them
    /// whole. New shards whose names are taken go in under other names first.
    void writeInto(Progress& progress, const std::stop_token& stop) const
    {
        const std::vector<fs::path> old = modelFiles();
        const bool isSharded = m_shards.size() > 1;
        const std::string tag = isSharded && !old.empty() ? fmt::format(".{:08x}", std::random_device()()) : "";
        std::list<AtomicFile> staged;
        for (std::size_t i = 0; i < m_layouts.size(); ++i) {
            m_layouts[i].write(
                staged.emplace_back(m_folder / shardName(i, tag), m_layouts[i].fileSize(), target().overwrite),
                progress, stop);
            if (constexpr std::size_t mostOpenFiles = 256; i >= mostOpenFiles)
                staged.back().close();
        }
        const auto stageText = [&](const char* name, const std::string& text) {
            staged.emplace_back(m_folder / name, text.size(), target().overwrite)
                .write(0, std::as_bytes(std::span(text)));
        };
        if (isSharded)
            stageText(indexName, indexText(tag));
        if (m_config)
            stageText("config.json", *m_config);
        for (AtomicFile& file : staged)
            file.sync();
        throwIfStopped(stop);
        for (AtomicFile& file : staged)
            file.commit();

        std::error_code ignored;
        if (!isSharded)
            fs::remove(m_folder / indexName, ignored);
        for (const fs::path& file : old) {
            if (file.filename() != (isSharded ? indexName : singleName))
                fs::remove(file, ignored);
        }
        if (!tag.empty())
            dropTag(tag);
    }

    /// Without hard links the tagged names stay, and serve as well.
    void dropTag(const std::string& tag) const
    {
        std::error_code failure;
        for (std::size_t i = 0; i < m_shards.size() && !failure; ++i)
            fs::create_hard_link(m_folder / shardName(i, tag), m_folder / shardName(i, {}), failure);
        if (failure)
            return;
        writeWholeFile(m_folder / indexName, indexText({}), Overwrite::Replace);
        for (std::size_t i = 0; i < m_shards.size(); ++i)
            fs::remove(m_folder / shardName(i, tag), failure);
    }

    fs::path m_folder;
    std::vector<TensorList> m_shards;
    std::vector<SafetensorsLayout> m_layouts;
    std::optional<std::string> m_config;
};

} // namespace

std::unique_ptr<Writer> shardWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<ShardWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
