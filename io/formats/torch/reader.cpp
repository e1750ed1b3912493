#include "io/formats/torch/reader.h"

#include "io/base/spare_bytes.h"
#include "io/containers/zip/zip_salvage.h"
#include "io/formats/torch/legacy_stream.h"
#include "io/formats/torch/script_classes.h"
#include "model/core/arithmetic.h"
#include "model/core/display.h"

#include <algorithm>
#include <unordered_map>

namespace tl::io {
namespace {

constexpr std::string_view mainPickle = "data.pkl";

void noteProtocol(const pickle::Pickle& content, Checkpoint& checkpoint)
{
    if (!content.hasOnlyPlainOpcodes())
        checkpoint.globals.insert({"a pickle protocol other than 2", false});
}

/// Whether PyTorch writes an entry of this name, and puts no values in it.
bool isBookkeeping(std::string_view name)
{
    constexpr std::array<std::string_view, 7> names{"version",
                                                    "byteorder",
                                                    "bytecode.pkl",
                                                    ".format_version",
                                                    ".storage_alignment",
                                                    ".data/version",
                                                    ".data/serialization_id"};
    return std::ranges::count(names, name) != 0 || (name.starts_with("code/") && name.ends_with(".py")) ||
           name.ends_with(".debug_pkl") || name.ends_with("_debug.pkl") || name.ends_with("debug_handles.pkl") ||
           name.ends_with(".DS_Store");
}

class TorchArchive {
public:
    TorchArchive(const Archive& archive, const std::string& root, EarlyPickle early = {})
        : m_early(std::move(early)), m_truncated(archive.truncated), m_entries(archive.entries.size())
    {
        for (const ArchiveEntry& entry : archive.entries) {
            if (!entry.name.starts_with(root) || entry.name.ends_with('/'))
                continue;
            m_inOrder.push_back({std::string_view(entry.name).substr(root.size()), &entry});
            m_entries.emplace(m_inOrder.back().name, m_inOrder.size() - 1);
        }
    }

    bool has(std::string_view name) const { return m_entries.contains(name); }

    bool hasDataIn(std::string_view folder) const
    {
        return std::ranges::any_of(m_inOrder, [&](const Slot& slot) {
            return slot.name.starts_with(folder) && (!slot.entry->bytes || slot.entry->bytes->size() != 0);
        });
    }

    /// Gives `use` the pickle `<stem>.pkl`, whose storages lie in `<stem>/`.
    template <class Use>
    void withPickle(const std::string& stem, const std::stop_token& stop, const Use& use)
    {
        const std::unique_ptr<pickle::Pickle> read = pickleIn(require(stem + ".pkl"), stop);
        const pickle::Pickle& content = *read;
        use(content,
            StorageFinder{[&](const StorageId& id) { return storage(stem + "/" + id.key, id, content.source()); },
                          isBigEndian()});
    }

    void addPickle(const std::string& stem, const std::string& prefix, const Input& input, Checkpoint& checkpoint)
    {
        withPickle(stem, input.stop, [&](const pickle::Pickle& content, const StorageFinder& storages) {
            PickleContext context{storages, prefix};
            ScriptClasses classes([this](const std::string& path) { return contentOf(path); });
            if (has("constants.pkl"))
                context.isPlainScriptAttribute = std::bind_front(&ScriptClasses::isPlainAttribute, &classes);
            else
                noteProtocol(content, checkpoint);
            const bool isEmptyList = content.root().as<pickle::Sequence>() != nullptr && content.root().items().empty();
            if (prefix.empty() || !isEmptyList)
                addPickleContent(content, context, input, checkpoint);
            accountForSpareBytes(*content.source(), content.end(), content.source()->size(),
                                 "after the pickle in " + stem + ".pkl", checkpoint);
            if (m_truncated && prefix.empty())
                checkpoint.damage.emplace_back(describeLoss(content), content.source()->file());
        });
    }

    /// Accounts for the storages that were not read, and returns the entries that are not PyTorch's.
    Archive takeStock(Checkpoint& checkpoint) const
    {
        Archive others;
        for (const auto& [name, entry, isUsed] : m_inOrder) {
            if (isUsed || (entry->bytes && entry->bytes->size() == 0))
                continue;
            if (isBookkeeping(name))
                continue;
            if (name.starts_with("data/") || name.starts_with(".data/") || name.starts_with("constants/") ||
                name == mainPickle)
                checkpoint.unread.push_back({Unread::Kind::Part, std::string(name), "no tensor refers to this entry"});
            else
                others.entries.emplace_back(*entry).name = name;
        }
        return others;
    }

private:
    struct Slot {
        std::string_view name;
        const ArchiveEntry* entry;
        bool isUsed = false;
    };

    std::unique_ptr<pickle::Pickle> pickleIn(const ArchiveEntry& entry, const std::stop_token& stop)
    {
        if (!m_early.content || m_early.storedAt != entry.storedAt || m_early.content->end() > entry.bytes->size())
            return std::make_unique<pickle::Pickle>(entry.bytes, 0, stop);
        m_early.content->replaceSource(entry.bytes);
        return std::move(m_early.content);
    }

    /// Null if it is missing or cannot be read.
    SourcePtr contentOf(std::string_view name) const
    {
        const auto found = m_entries.find(name);
        return found != m_entries.end() ? m_inOrder[found->second].entry->bytes : nullptr;
    }

    const ArchiveEntry& require(const std::string& name)
    {
        const auto found = m_entries.find(name);
        if (found == m_entries.end())
            throw Error("the archive entry '" + name + "' is missing" +
                        (m_truncated ? ": the file is truncated before it" : ""));
        Slot& slot = m_inOrder[found->second];
        slot.isUsed = true;
        if (!slot.entry->bytes)
            throw Error("the archive entry '" + name + "' cannot be read: " + slot.entry->fault);
        return *slot.entry;
    }

    SourcePtr storage(const std::string& name, const StorageId& id, const SourcePtr& anySource)
    {
        if (id.bytes == 0)
            return sliceOf(anySource, 0, 0); // Some archivers drop empty files.
        const ArchiveEntry& entry = require(name);
        // A download that reserves the whole file first leaves zeros where it stopped, and so no end to the entry.
        constexpr std::uint64_t longestEndRecord = 24;
        if (entry.cutOff && entry.bytes->size() - std::min(entry.bytes->size(), id.bytes) >= longestEndRecord)
            throw Error("the archive entry '" + name + "' is incomplete: it was never written to its end");
        return entry.bytes;
    }

    bool isBigEndian() const
    {
        const SourcePtr bytes = contentOf("byteorder");
        return bytes && bytes->size() >= 3 && bytes->readText(0, 3) == "big";
    }

    std::string describeLoss(const pickle::Pickle& content) const
    {
        std::uint64_t missing = 0;
        for (const auto& [key, id] : storagesOf(content)) {
            const SourcePtr bytes = contentOf("data/" + key);
            const std::uint64_t present = bytes ? bytes->size() : 0;
            missing = checkedSum(missing, id.bytes - std::min(id.bytes, present));
        }
        if (missing == 0)
            return "the file is truncated or incomplete: its zip directory is missing";
        return "the file is truncated: " + counted(missing, "byte") + " of tensor data missing, and the zip directory";
    }

    EarlyPickle m_early;
    bool m_truncated;
    std::vector<Slot> m_inOrder;
    /// Positions in `m_inOrder`. Of two entries with one name, the first counts.
    std::unordered_map<std::string_view, std::size_t> m_entries;
};

} // namespace

std::vector<std::string> torchFoldersOf(const Archive& archive)
{
    std::set<std::string> found;
    for (const ArchiveEntry& entry : archive.entries) {
        const std::string_view name = entry.name;
        const std::string_view folder = name.substr(0, name.rfind('/') + 1);
        if (name.substr(folder.size()) == mainPickle)
            found.emplace(folder);
    }
    std::vector<std::string> outermost;
    for (const std::string& folder : found) {
        if (outermost.empty() || !folder.starts_with(outermost.back()))
            outermost.push_back(folder);
    }
    return outermost;
}

EarlyPickle readEarlyPickle(const Input& zip)
try {
    const std::optional<ArchiveEntry> first = openEndedFirstEntry(zip.bytes);
    if (!first || !first->name.ends_with(mainPickle))
        return {};
    return {first->storedAt, std::make_unique<pickle::Pickle>(first->bytes, 0, zip.stop)};
} catch (const Error&) {
    return {}; // Reading it in its turn says what is wrong.
}

Archive readTorchFolder(const Input& input, const Archive& archive, const std::string& folder, Checkpoint& checkpoint,
                        EarlyPickle early)
{
    TorchArchive torch(archive, folder, std::move(early));
    const bool isScript = torch.has("constants.pkl");
    checkpoint.format = isScript ? "torchscript" : "pytorch";
    checkpoint.orderIsRecorded = true;
    torch.addPickle("data", {}, input, checkpoint);
    for (const auto& [stem, prefix] : {std::pair("constants", "CONSTANTS"), {"traced_inputs", "traced_inputs"}}) {
        const std::size_t first = checkpoint.tensors.size();
        try {
            if (isScript && torch.has(std::string(stem) + ".pkl"))
                torch.addPickle(stem, prefix, input, checkpoint);
        } catch (const Error& error) {
            checkpoint.damage.emplace_back(std::string(stem) + ".pkl is lost: " + error.cause(), checkpoint.path);
        }
        // Of the inputs that a module was traced with, PyTorch saves the shapes and empty storages.
        if (std::string_view(stem) == "traced_inputs" && !torch.hasDataIn("traced_inputs/"))
            checkpoint.tensors.resize(first);
        for (Tensor& tensor : std::span(checkpoint.tensors).subspan(first)) {
            tensor.isBuried = true;
            // A frozen module keeps its weights as constants.
            tensor.isExtra = std::string_view(stem) != "constants";
        }
    }
    return torch.takeStock(checkpoint);
}

std::uint64_t readLegacyTorch(const Input& input, Checkpoint& checkpoint)
{
    checkpoint.format = "pytorch-legacy";
    checkpoint.orderIsRecorded = true;
    const LegacyStream stream(input.bytes, input.stop);
    noteProtocol(stream.content(), checkpoint);
    addPickleContent(stream.content(), {{std::bind_front(&LegacyStream::find, &stream)}}, input, checkpoint);
    if (stream.missingBytes() != 0)
        checkpoint.damage.emplace_back("the file is truncated: " + counted(stream.missingBytes(), "byte") + " missing",
                                       input.bytes->file());
    return stream.end();
}

std::uint64_t readPlainPickle(const Input& input, Checkpoint& checkpoint)
{
    const pickle::Pickle content(input.bytes, 0, input.stop);
    const bool isJoblib =
        std::ranges::any_of(content.all<pickle::Global>(), pickle::isJoblibArray, &pickle::Global::name);
    checkpoint.format = isJoblib ? "joblib" : "pickle";
    checkpoint.orderIsRecorded = true;
    addPickleContent(content, {}, input, checkpoint);
    return content.end();
}

bool withMainPickle(const Input& input, const std::function<void(const pickle::Pickle&, const StorageFinder&)>& use)
{
    const std::string head = headOf(*input.bytes);
    if (looksLikeZip(head)) {
        const Archive archive = readZipArchive(input.bytes, input.stop);
        const std::vector<std::string> folders = torchFoldersOf(archive);
        if (folders.size() != 1)
            return false;
        TorchArchive(archive, folders.front()).withPickle("data", input.stop, use);
    } else if (looksLikeLegacyTorch(head)) {
        const LegacyStream stream(input.bytes, input.stop);
        use(stream.content(), {std::bind_front(&LegacyStream::find, &stream)});
    } else if (pickle::looksLikePickle(head)) {
        use(pickle::Pickle(input.bytes, 0, input.stop), {});
    } else {
        return false;
    }
    return true;
}

} // namespace tl::io
