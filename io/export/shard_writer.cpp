#include "io/base/file/output_folder.h"
#include "io/export/formats.h"
#include "io/export/model_companions.h"
#include "io/export/safetensors_writer.h"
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

class ShardWriter final : public Writer {
public:
    ShardWriter(ExportPlan exportPlan, ExportTarget exportTarget)
        : Writer("safetensors", std::move(exportPlan), std::move(exportTarget)), m_folder(target().path)
    {
        if (std::error_code ignored; fs::exists(m_folder, ignored) && !fs::is_directory(m_folder, ignored))
            throw Error("exists and is not a folder");
        requireDtypes(SafetensorsLayout::holds);
        // accelerate refuses metadata that does not name the framework.
        const bool staysBare = plan().isMetadataStripped && plan().metadata.children.empty();
        if (!staysBare && plan().metadata.child("format") == nullptr)
            setMetadata("format", "pt");
        m_companions = findModelCompanions(plan(), target());
        m_singleName = m_companions.weightsStem + ".safetensors";
        m_indexName = m_singleName + ".index.json";
        splitIntoShards();
        oldModelFiles();
        for (std::size_t i = 0; i < m_layouts.size(); ++i)
            addFile(m_folder / shardName(i, {}), m_layouts[i].fileSize());
        if (m_layouts.size() > 1)
            addIndex();
        for (const ArchiveEntry& companion : m_companions.files) {
            const fs::path path = m_folder / companion.name;
            addFile(path, companion.bytes->size());
            if (std::error_code ignored; fs::is_symlink(path, ignored))
                warn(companion.name + " is a link, so " + followLinks(path) + " is replaced");
        }
        for (const std::string& warning : m_companions.warnings)
            warn(warning);
    }

private:
    /// Each shard repeats the metadata, unless that would swell the model. Then only the first has it all.
    MetadataNode metadataOfLaterShards(std::uint64_t shardBytes) const
    {
        constexpr std::uint64_t mostRepeatedBytes = 64 << 10;
        MetadataNode metadata = plan().metadata;
        if (SafetensorsLayout({}, metadata).fileSize() > std::min(shardBytes / 8, mostRepeatedBytes))
            std::erase_if(metadata.children, [](const MetadataNode& entry) { return entry.key != "format"; });
        return metadata;
    }

    void splitIntoShards()
    {
        const std::uint64_t limit = target().maxShardBytes.value_or(defaultShardBytes);
        const MetadataNode laterMetadata = metadataOfLaterShards(limit);
        const auto metadataOf = [&](std::size_t shard) -> const MetadataNode& {
            return shard == 0 ? plan().metadata : laterMetadata;
        };
        std::uint64_t used = 0;
        std::uint64_t headerBytes = 0;
        std::size_t oversized = 0;
        for (const Tensor* tensor : tensors()) {
            // Its offsets get longer behind other tensors.
            const std::uint64_t size = SafetensorsLayout({tensor}, {}).fileSize() + 16;
            const std::uint64_t entryBytes = size - tensor->byteCount();
            if (m_shards.empty() || used + size > limit || headerBytes + entryBytes > limits::headerBytes) {
                used = headerBytes = SafetensorsLayout({}, metadataOf(m_shards.size())).fileSize();
                m_shards.emplace_back();
            }
            m_shards.back().push_back(tensor);
            used += size;
            headerBytes += entryBytes;
            oversized += tensor->byteCount() > limit ? 1 : 0;
        }
        for (std::size_t shard = 0; shard < m_shards.size(); ++shard)
            m_layouts.emplace_back(m_shards[shard], metadataOf(shard));
        if (oversized != 0)
            warn(fmt::format("a tensor is never split, so {} over the shard size",
                             counted(oversized, "shard") + (oversized == 1 ? " is" : " are")));
    }

    void addIndex()
    {
        const std::size_t size = indexText({}).size();
        if (size > limits::indexBytes)
            limits::refuse("bytes of JSON index", limits::indexBytes);
        addFile(m_folder / m_indexName, size);
        if (m_companions.weightsStem == "adapter_model")
            warn("PEFT does not load an adapter from shards; raise the shard size");
    }

    /// The weights that an earlier export, or transformers, has left in the folder. Throws unless they may be replaced.
    std::vector<fs::path> oldModelFiles() const
    {
        const std::string shardPattern = m_companions.weightsStem + "-[0-9]*-of-[0-9]*.safetensors";
        std::vector<fs::path> found;
        std::error_code ignored;
        for (const fs::directory_entry& entry : fs::directory_iterator(m_folder, ignored)) {
            const std::string name = entry.path().filename();
            if (name != m_singleName && name != m_indexName && !matchesGlob(shardPattern, name))
                continue;
            inputs().requireNotAmong(entry.path());
            destinationOf(entry.path(), target().overwrite);
            if (entry.is_symlink(ignored) && name != (m_shards.size() > 1 ? m_indexName : m_singleName))
                throw Error("is a symbolic link that the new model has no use for; remove it first", entry.path());
            found.push_back(entry.path());
        }
        std::ranges::sort(found, std::greater<>()); // A shard, if there is one, comes last.
        return found;
    }

    std::string shardName(std::size_t shard, const std::string& tag) const
    {
        if (m_shards.size() == 1)
            return m_singleName;
        return fmt::format("{}-{:05}-of-{:05}{}.safetensors", m_companions.weightsStem, shard + 1, m_shards.size(),
                           tag);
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
        OutputFolder folder(m_folder);
        for (const ArchiveEntry& companion : m_companions.files)
            folder.makeFolder((m_folder / companion.name).parent_path());
        writeInto(progress, stop);
        folder.keep();
    }

    /// The index is the one switch from the old model to the new, so at every instant the folder holds one of them
    /// whole. New shards whose names are taken go in under other names first.
    void writeInto(Progress& progress, const std::stop_token& stop) const
    {
        // Another export may have filled the folder since this one was planned.
        const std::vector<fs::path> old = oldModelFiles();
        const bool isSharded = m_shards.size() > 1;
        const std::string tag = isSharded && !old.empty() ? fmt::format(".{:08x}", std::random_device()()) : "";
        std::list<AtomicFile> staged;
        const auto stage = [&](const std::string& name, std::uint64_t size) -> AtomicFile& {
            if (constexpr std::size_t mostOpenFiles = 256; staged.size() >= mostOpenFiles)
                staged.back().close();
            return staged.emplace_back(m_folder / name, size, target().overwrite);
        };
        for (std::size_t i = 0; i < m_layouts.size(); ++i) {
            AtomicFile& shard = stage(shardName(i, tag), m_layouts[i].fileSize());
            if (!old.empty())
                shard.takeAccessFrom(old.back());
            m_layouts[i].write(shard, progress, stop);
        }
        if (isSharded) {
            const std::string index = indexText(tag);
            stage(m_indexName, index.size()).write(0, std::as_bytes(std::span(index)));
        }
        for (const ArchiveEntry& companion : m_companions.files) {
            Tensor content{.name = companion.name, .dtype = DType::U8, .shape = {companion.bytes->size()}};
            content.attach(companion.bytes, 0);
            copyTensor(content, stage(companion.name, content.byteCount()), 0, progress, stop);
        }
        for (AtomicFile& file : staged)
            file.sync();
        throwIfStopped(stop);
        for (AtomicFile& file : staged)
            file.commit();

        std::error_code ignored;
        if (!isSharded)
            fs::remove(m_folder / m_indexName, ignored);
        for (const fs::path& file : old) {
            if (file.filename() != (isSharded ? m_indexName : m_singleName))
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
        writeWholeFile(m_folder / m_indexName, indexText({}), Overwrite::Replace);
        for (std::size_t i = 0; i < m_shards.size(); ++i)
            fs::remove(m_folder / shardName(i, tag), failure);
    }

    fs::path m_folder;
    std::vector<TensorList> m_shards;
    std::vector<SafetensorsLayout> m_layouts;
    ModelCompanions m_companions;
    std::string m_singleName;
    std::string m_indexName;
};

} // namespace

std::unique_ptr<Writer> shardWriter(ExportPlan plan, ExportTarget target)
{
    return std::make_unique<ShardWriter>(std::move(plan), std::move(target));
}

} // namespace tl::io
