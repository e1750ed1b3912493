#include "io/torch/reader.h"

#include "io/torch/legacy_stream.h"
#include "io/torch/object_walker.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"

#include <unordered_map>

namespace tl::io {
namespace {

constexpr std::string_view mainPickle = "data.pkl";

/// The outermost folder that holds the pickle, with its final slash.
std::optional<std::string> rootFolder(const ZipArchive& archive)
{
    std::optional<std::string> root;
    for (const ZipEntry& entry : archive.entries) {
        const std::string_view name = entry.name;
        const std::string_view folder = name.substr(0, name.rfind('/') + 1);
        if (name.substr(folder.size()) == mainPickle && (!root || folder.size() < root->size()))
            root = folder;
    }
    return root;
}

class TorchArchive {
public:
    TorchArchive(const ZipArchive& archive, const std::string& root)
        : m_truncated(archive.truncated), m_entries(archive.entries.size())
    {
        for (const ZipEntry& entry : archive.entries) {
            if (entry.name.starts_with(root))
                m_entries.emplace(std::string_view(entry.name).substr(root.size()), &entry);
        }
    }

    bool has(std::string_view name) const { return m_entries.contains(name); }

    /// Adds the content of `<stem>.pkl`, whose storages lie in `<stem>/`.
    void addPickle(const std::string& stem, const std::string& prefix, const Input& input, Checkpoint& checkpoint) const
    {
        const pickle::Pickle content(require(stem + ".pkl").bytes, 0, input.stop);
        const StorageFinder storages{
            [&](const StorageId& id) { return storage(stem + "/" + id.key, id, content.source()); }, isBigEndian()};
        if (prefix.empty() || !content.root().items().empty())
            addPickleContent(content, storages, prefix, input, checkpoint);
        if (m_truncated && prefix.empty())
            checkpoint.damage.emplace_back(describeLoss(content), input.bytes->file());
    }

private:
    const ZipEntry& require(const std::string& name) const
    {
        const auto found = m_entries.find(name);
        if (found == m_entries.end())
            throw Error("the archive entry '" + name + "' is missing" +
                        (m_truncated ? ": the file is truncated before it" : ""));
        if (!found->second->bytes)
            throw Error("the archive entry '" + name + "' cannot be read: " + found->second->fault);
        return *found->second;
    }

    SourcePtr storage(const std::string& name, const StorageId& id, const SourcePtr& anySource) const
    {
        if (id.bytes == 0)
            return sliceOf(anySource, 0, 0); // Some archivers drop empty files.
        const ZipEntry& entry = require(name);
        // A download that reserves the whole file first leaves zeros where it stopped, and so no end to the entry.
        constexpr std::uint64_t longestEndRecord = 24;
        if (entry.cutOff && entry.bytes->size() - std::min(entry.bytes->size(), id.bytes) >= longestEndRecord)
            throw Error("the archive entry '" + name + "' is incomplete: it was never written to its end");
        return entry.bytes;
    }

    bool isBigEndian() const
    {
        const auto found = m_entries.find("byteorder");
        const SourcePtr bytes = found != m_entries.end() ? found->second->bytes : nullptr;
        return bytes && bytes->size() >= 3 && bytes->readText(0, 3) == "big";
    }

    std::string describeLoss(const pickle::Pickle& content) const
    {
        std::uint64_t missing = 0;
        for (const auto& [key, id] : storagesOf(content)) {
            const auto found = m_entries.find("data/" + key);
            const std::uint64_t present =
                found != m_entries.end() && found->second->bytes ? found->second->bytes->size() : 0;
            missing = checkedSum(missing, id.bytes - std::min(id.bytes, present));
        }
        if (missing == 0)
            return "the file is truncated or incomplete: its zip directory is missing";
        return "the file is truncated: " + counted(missing, "byte") + " of tensor data missing, and the zip directory";
    }

    bool m_truncated;
    std::unordered_map<std::string_view, const ZipEntry*> m_entries;
};

} // namespace

bool readTorchArchive(const Input& input, const ZipArchive& archive, Checkpoint& checkpoint)
{
    const std::optional<std::string> root = rootFolder(archive);
    if (!root)
        return false;
    const TorchArchive torch(archive, *root);
    const bool isScript = torch.has("constants.pkl");
    checkpoint.format = isScript ? "torchscript" : "pytorch";
    checkpoint.orderIsRecorded = true;
    torch.addPickle("data", {}, input, checkpoint);
    try {
        if (isScript)
            torch.addPickle("constants", "CONSTANTS", input, checkpoint);
    } catch (const Error& error) {
        checkpoint.damage.emplace_back("the constants are lost: " + error.cause(), input.bytes->file());
    }
    return true;
}

void readLegacyTorch(const Input& input, Checkpoint& checkpoint)
{
    checkpoint.format = "pytorch-legacy";
    checkpoint.orderIsRecorded = true;
    const LegacyStream stream(input.bytes, input.stop);
    addPickleContent(stream.content(), {[&](const StorageId& id) { return stream.find(id); }}, {}, input, checkpoint);
    if (stream.missingBytes() != 0)
        checkpoint.damage.emplace_back("the file is truncated: " + counted(stream.missingBytes(), "byte") + " missing",
                                       input.bytes->file());
}

void readPlainPickle(const Input& input, Checkpoint& checkpoint)
{
    checkpoint.format = "pickle";
    checkpoint.orderIsRecorded = true;
    const pickle::Pickle content(input.bytes, 0, input.stop);
    addPickleContent(content, {}, {}, input, checkpoint);
    if (content.end() < input.bytes->size())
        checkpoint.warnings.push_back(counted(input.bytes->size() - content.end(), "trailing byte") +
                                      " after the pickle, not read");
}

} // namespace tl::io
