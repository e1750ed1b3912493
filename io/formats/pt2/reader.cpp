#include "io/formats/pt2/reader.h"

#include "io/base/file_names.h"
#include "io/base/json/json_events.h"
#include "io/base/member_merging.h"
#include "model/core/arithmetic.h"
#include "model/core/glob.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/tensor/naming.h"

namespace tl::io {
namespace {

/// By the numbers of the export schema's `ScalarType`.
DType exportedDtype(std::uint64_t number)
{
    static const std::map<std::uint64_t, std::string_view> names{
        {1, "U8"},       {2, "I8"},   {3, "I16"},      {4, "I32"},      {5, "I64"},          {6, "F16"},
        {7, "F32"},      {8, "F64"},  {9, "C32"},      {10, "C64"},     {11, "C128"},        {12, "BOOL"},
        {13, "BF16"},    {28, "U16"}, {29, "F8_E4M3"}, {30, "F8_E5M2"}, {31, "F8_E4M3FNUZ"}, {32, "F8_E5M2FNUZ"},
        {33, "F8_E8M0"}, {34, "U32"}, {35, "U64"}};
    const auto found = names.find(number);
    if (found == names.end())
        throw Error("unknown dtype number " + std::to_string(number));
    return dtypeNamed(found->second).value();
}

std::uint64_t exportedNumber(const MetadataNode* node, const std::string& what)
{
    const auto number = node != nullptr ? node->wholeNumberAt("as_int") : std::nullopt;
    if (!number)
        throw Error("its " + what + " is not a plain number");
    return *number;
}

Shape exportedNumbers(const MetadataNode* list, const std::string& what)
{
    if (list == nullptr)
        throw Error("it has no " + what);
    Shape numbers;
    for (const MetadataNode& item : list->children)
        numbers.push_back(exportedNumber(&item, what));
    return numbers;
}

class ExportReader {
public:
    ExportReader(const Input& input, const Archive& archive, const std::string& root, Checkpoint& checkpoint)
        : m_input(input), m_checkpoint(checkpoint)
    {
        for (const ArchiveEntry& entry : archive.entries) {
            if (!entry.name.ends_with('/'))
                m_entries.emplace(entry.name.substr(entry.name.starts_with(root) ? root.size() : 0), &entry);
        }
        const auto order = m_entries.find("byteorder");
        m_isBigEndian = order != m_entries.end() && order->second->bytes && headOf(*order->second->bytes) == "big";
    }

    /// False if there is nothing that lists weights.
    bool readTensors()
    {
        bool hasList = false;
        for (const std::string kind : {"weights", "constants"}) {
            const std::string folder = "data/" + kind + "/";
            const std::string ending = "_" + kind + "_config.json";
            for (const auto& [name, entry] : m_entries) {
                // Before PyTorch 2.9, each kind was one pickled dict.
                const bool isPickled =
                    matchesGlob(folder + "*.pt", name) ||
                    name == (kind == "weights" ? "serialized_state_dict.pt" : "serialized_constants.pt");
                const bool isConfig = name.starts_with(folder) && name.ends_with(ending);
                if (isConfig)
                    readConfig(name, folder, modelPrefix(name.substr(0, name.size() - ending.size())));
                else if (isPickled)
                    addPickled(name, name.starts_with(folder) ? modelPrefix(name.substr(0, name.size() - 3)) : "");
                hasList |= isConfig || isPickled;
            }
        }
        return hasList;
    }

    Archive takeStock() const
    {
        Archive others;
        for (const auto& [name, entry] : m_entries) {
            const bool isBookkeeping = isOneOf(name, {"archive_format", "archive_version", "byteorder", "version"}) ||
                                       name.starts_with(".data/");
            if (m_used.contains(name) || isBookkeeping || (entry->bytes && entry->bytes->size() == 0))
                continue;
            if (name.starts_with("data/weights/") || name.starts_with("data/constants/"))
                m_checkpoint.unread.push_back({Unread::Kind::Part, name, "no tensor refers to this entry"});
            else if (name.ends_with(".so"))
                m_checkpoint.unread.push_back({Unread::Kind::Part, name, "compiled code may hold weights of its own"});
            else
                others.entries.emplace_back(*entry).name = name;
        }
        return others;
    }

private:
    /// An archive may hold several programs. That of `torch.export.save` is called `model`.
    static std::string modelPrefix(const std::string& path)
    {
        const std::string name = path.substr(path.rfind('/') + 1);
        return name == "model" ? "" : name;
    }

    SourcePtr require(const std::string& name)
    {
        const auto found = m_entries.find(name);
        if (found == m_entries.end())
            throw Error("the archive entry '" + elided(name, 200) + "' is missing");
        m_used.insert(name);
        if (!found->second->bytes)
            throw Error("the archive entry '" + name + "' cannot be read: " + found->second->fault);
        return found->second->bytes;
    }

    void readConfig(const std::string& name, const std::string& folder, const std::string& prefix)
    {
        const SourcePtr file = require(name);
        if (file->size() > limits::headerBytes)
            limits::refuse("bytes of header", limits::headerBytes);
        const MetadataNode root = parseJsonTree(file->readText(0, file->size()), limits::tensors);
        const MetadataNode* config = root.child("config");
        if (config == nullptr)
            throw Error(name + " does not list tensors");
        for (const MetadataNode& entry : config->children) {
            Tensor tensor{.name = joinedName(prefix, entry.key), .isBuried = true};
            const std::string storage = folder + std::string(entry.textAt("path_name"));
            try {
                if (entry.textAt("use_pickle") == "true") {
                    addPickled(storage, tensor.name);
                    continue;
                }
                describe(entry.child("tensor_meta"), storage, tensor);
            } catch (const Error& error) {
                tensor.markDamaged(error.cause());
            }
            m_checkpoint.add(std::move(tensor));
        }
    }

    void describe(const MetadataNode* meta, const std::string& storage, Tensor& tensor)
    {
        if (meta == nullptr)
            throw Error("it has no tensor_meta");
        const Tensor layout{.dtype = exportedDtype(meta->wholeNumberAt("dtype").value_or(0)),
                            .shape = exportedNumbers(meta->child("sizes"), "size"),
                            .strides = exportedNumbers(meta->child("strides"), "stride")};
        layout.validateLayout();
        tensor.dtype = layout.dtype;
        tensor.shape = layout.shape;
        tensor.strides = layout.strides;
        tensor.encoding.bigEndian = m_isBigEndian;
        const std::uint64_t offset = exportedNumber(meta->child("storage_offset"), "offset");
        // Some archivers drop empty files.
        const SourcePtr bytes = tensor.elementCount() == 0 ? sliceOf(m_input.bytes, 0, 0) : require(storage);
        if (tensor.elementCount() != 0 && bytes->size() == 0)
            tensor.unavailable = "it was exported as a fake tensor, without data";
        else
            tensor.attach(bytes, checkedProduct(offset, elementBytes(tensor.dtype)));
    }

    void addPickled(const std::string& name, const std::string& prefix)
    {
        const SourcePtr bytes = require(name);
        Checkpoint content = m_input.nested.read(m_input.inner(bytes));
        for (Tensor& tensor : content.tensors)
            tensor.isBuried = true;
        addMember(content, {prefix, name}, m_checkpoint);
    }

    const Input& m_input;
    Checkpoint& m_checkpoint;
    std::map<std::string, const ArchiveEntry*> m_entries;
    std::set<std::string> m_used;
    bool m_isBigEndian = false;
};

} // namespace

std::optional<std::string> exportRootOf(const Archive& archive)
{
    for (const ArchiveEntry& entry : archive.entries) {
        std::string root = entry.name.substr(0, entry.name.rfind('/') + 1);
        const std::string_view name = std::string_view(entry.name).substr(root.size());
        // A truncated archive has lost its `archive_format`, which comes after the weights.
        if (const std::size_t data = entry.name.find("data/weights/weight_");
            archive.truncated && data != std::string::npos)
            return entry.name.substr(0, data);
        if (name == "archive_format" || name == "serialized_exported_program.json")
            return root;
    }
    return std::nullopt;
}

Archive readExportArchive(const Input& input, const Archive& archive, const std::string& root, Checkpoint& checkpoint)
{
    checkpoint.format = "pt2";
    checkpoint.orderIsRecorded = true;
    ExportReader reader(input, archive, root, checkpoint);
    const bool hasWeights = reader.readTensors();
    if (!hasWeights && archive.truncated)
        throw Error("this torch.export archive (.pt2) is truncated before the list of its weights");
    if (!hasWeights)
        throw UnsupportedFormat("this torch.export archive (.pt2) does not list its weights; save the state_dict");
    if (archive.truncated)
        checkpoint.damage.emplace_back("the file is truncated, so any later entries in it are lost",
                                       input.bytes->file());
    return reader.takeStock();
}

} // namespace tl::io
